#include "expr/evaluate.h"

#include "base/text.h"
#include <assert.h>

static bool overflow(struct error *err) {
    return error_input(err, "the result does not fit in 64 bits");
}

static bool whole_result(__int128 whole, struct number *value, struct error *err) {
    *value = number_whole(whole);
    return (whole >= INT64_MIN && whole <= UINT64_MAX) || overflow(err);
}

static bool whole_product(__int128 a, __int128 b, struct number *value, struct error *err) {
    if (fabs((double)a * (double)b) > 0x1p100)
        return overflow(err);
    return whole_result(a * b, value, err);
}

static bool whole_power(__int128 base, __int128 exponent, struct number *value, struct error *err) {
    if (base >= -1 && base <= 1 && exponent > 2)
        exponent = 2 + exponent % 2;
    *value = number_whole(1);
    while (exponent-- > 0)
        if (!whole_product(value->whole, base, value, err))
            return false;
    return true;
}

/* Rounds down, so that a remainder has the divisor's sign and `(i - 1) % n` is an index. */
static __int128 floor_quotient(__int128 a, __int128 b) {
    if (a >= 0 && b > 0)
        return (uint64_t)a / (uint64_t)b;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static bool real_arithmetic(enum expr_op op, struct number left, struct number right,
                            struct number *value, struct error *err) {
    double a = number_to_double(left), b = number_to_double(right), result;
    switch (op) {
    case EXPR_ADD: result = a + b; break;
    case EXPR_SUBTRACT: result = a - b; break;
    case EXPR_MULTIPLY: result = a * b; break;
    case EXPR_DIVIDE: result = a / b; break;
    case EXPR_REMAINDER: result = a - b * floor(a / b); break;
    case EXPR_POWER: result = pow(a, b); break;
    case EXPR_CEIL_DIV: result = ceil(a / b); break;
    case EXPR_FLOOR_DIV: result = floor(a / b); break;
    default: return error_input(err, "only whole numbers can be shifted");
    }
    if (!isfinite(result) && isfinite(a) && isfinite(b))
        return error_input(err, "the result is not a finite number");
    *value = number_real(result);
    value->has_remainder =
        left.has_remainder || right.has_remainder || (op == EXPR_DIVIDE && result != floor(result));
    __int128 whole;
    if ((op == EXPR_CEIL_DIV || op == EXPR_FLOOR_DIV) && number_to_whole(*value, &whole))
        *value = number_whole(whole);
    return true;
}

static bool whole_arithmetic(enum expr_op op, __int128 a, __int128 b, struct number *value,
                             struct error *err) {
    if ((op == EXPR_SHIFT_LEFT || op == EXPR_SHIFT_RIGHT) && (b < 0 || b > 63))
        return error_input(err, "a shift must be by 0 to 63 bits");
    switch (op) {
    case EXPR_ADD: return whole_result(a + b, value, err);
    case EXPR_SUBTRACT: return whole_result(a - b, value, err);
    case EXPR_MULTIPLY: return whole_product(a, b, value, err);
    case EXPR_POWER: return whole_power(a, b, value, err);
    case EXPR_SHIFT_LEFT: return whole_product(a, (__int128)1 << b, value, err);
    case EXPR_SHIFT_RIGHT: return whole_result(floor_quotient(a, (__int128)1 << b), value, err);
    case EXPR_REMAINDER: return whole_result(a - b * floor_quotient(a, b), value, err);
    case EXPR_CEIL_DIV: return whole_result(-floor_quotient(-a, b), value, err);
    default: return whole_result(floor_quotient(a, b), value, err);
    }
}

static bool arithmetic(enum expr_op op, struct number left, struct number right,
                       struct number *value, struct error *err) {
    bool divides =
        op == EXPR_DIVIDE || op == EXPR_REMAINDER || op == EXPR_CEIL_DIV || op == EXPR_FLOOR_DIV;
    if (divides && (right.is_real ? right.real == 0 : right.whole == 0))
        return error_input(err, "division by zero");
    if (left.is_real || right.is_real || (op == EXPR_POWER && right.whole < 0) ||
        (op == EXPR_DIVIDE && left.whole % right.whole != 0))
        return real_arithmetic(op, left, right, value, err);
    return whole_arithmetic(op, left.whole, right.whole, value, err);
}

static bool less(struct number a, struct number b) {
    return a.is_real || b.is_real ? number_to_double(a) < number_to_double(b) : a.whole < b.whole;
}

static bool equal(struct number a, struct number b) {
    return a.is_real || b.is_real ? number_to_double(a) == number_to_double(b) : a.whole == b.whole;
}

static bool binary(enum expr_op op, struct number a, struct number b, struct number *value,
                   struct error *err) {
    switch (op) {
    case EXPR_OR:
    case EXPR_AND: *value = number_whole(number_to_double(b) != 0); break;
    case EXPR_EQUAL: *value = number_whole(equal(a, b)); break;
    case EXPR_UNEQUAL: *value = number_whole(!equal(a, b)); break;
    case EXPR_AT_MOST: *value = number_whole(less(a, b) || equal(a, b)); break;
    case EXPR_AT_LEAST: *value = number_whole(less(b, a) || equal(a, b)); break;
    case EXPR_LESS: *value = number_whole(less(a, b)); break;
    case EXPR_GREATER: *value = number_whole(less(b, a)); break;
    case EXPR_MIN: *value = less(b, a) ? b : a; break;
    case EXPR_MAX: *value = less(a, b) ? b : a; break;
    default: return arithmetic(op, a, b, value, err);
    }
    return true;
}

static bool is_word(const struct expr *expr, const struct expr_names *names, struct number *value,
                    struct error *err) {
    if (!names->spell)
        return error_input(err, "words cannot be compared here");
    const char *text = names->spell(names->context, expr->name, err);
    *value = number_whole(text_equal(text, expr->word));
    return text != NULL;
}

bool expr_evaluate(const struct expr *expr, const struct expr_names *names, struct number *value,
                   struct error *err) {
    assert(expr); /* the parser gives every operator its operands */
    if (expr->op == EXPR_NUMBER) {
        *value = expr->number;
        return true;
    }
    if (expr->op == EXPR_NAME)
        return names->lookup(names->context, expr->name, value, err);
    if (expr->op == EXPR_IS)
        return is_word(expr, names, value, err);
    struct number left, right;
    if (!expr_evaluate(expr->left, names, &left, err))
        return false;
    if (expr->op == EXPR_NEGATE)
        return arithmetic(EXPR_MULTIPLY, left, number_whole(-1), value, err);
    if (expr->op == EXPR_NOT || expr->op == EXPR_OR || expr->op == EXPR_AND) {
        bool truth = number_to_double(left) != 0;
        *value = number_whole(expr->op == EXPR_NOT ? !truth : truth);
        if (expr->op == EXPR_NOT || truth == (expr->op == EXPR_OR))
            return true;
    }
    return expr_evaluate(expr->right, names, &right, err) &&
           binary(expr->op, left, right, value, err);
}

static bool write_expr(struct text *out, const struct expr *expr, const struct expr_names *names,
                       const char *kept, struct error *err) {
    if (expr->op == EXPR_NAME && text_equal(expr->name, kept)) {
        text_add(out, kept);
        return true;
    }
    if (!expr->left) {
        struct number number;
        if (!expr_evaluate(expr, names, &number, err))
            return false;
        double real = number_to_double(number);
        const char *text = number_text(out->arena, number);
        text = isnan(real) ? ".nan" : isinf(real) ? (real < 0 ? "-.inf" : ".inf") : text;
        text_printf(out, real < 0 ? "(%s)" : "%s", text);
        return true;
    }
    bool unary = expr->op == EXPR_NEGATE || expr->op == EXPR_NOT, call = false;
    const char *spelling = unary ? "" : expr_spelling(expr->op, &call);
    text_printf(out, "%s(%s", call ? spelling : "", !unary ? "" : expr->op == EXPR_NOT ? "!" : "-");
    bool ok = unary || write_expr(out, expr->left, names, kept, err);
    text_printf(out, "%s ", unary ? "" : call ? "," : arena_printf(out->arena, " %s", spelling));
    ok = ok && write_expr(out, expr->right, names, kept, err);
    text_add(out, ")");
    return ok;
}

const char *expr_specialise(struct arena *arena, const struct expr *expr,
                            const struct expr_names *names, const char *kept, struct error *err) {
    struct text out = {.arena = arena};
    return write_expr(&out, expr, names, kept, err) ? text_string(&out) : NULL;
}
