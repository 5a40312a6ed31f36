/* Rules about what checking a trial's outputs found, short of calling it wrong. */
#include <math.h>

#include "analysis/findings_rules.h"
#include "analysis/mismatch.h"

bool finding_unrepeatable(struct subject *subject) {
    const struct check_figures *check = subject->result->check;
    if (!check || !check->unrepeatable)
        return false;
    finding_say(subject,
                "it disagrees with itself on the same inputs, in %.0f of %.0f launches and %.0f of "
                "%.0f values",
                check->failed_launches, check->launches, check->mismatches, check->elements);
    if (check->first_mismatches.count) {
        const struct mismatch *first = check->first_mismatches.items;
        finding_say(subject, " (%s was %s, then %s)", mismatch_place(subject->arena, first),
                    first->expected, first->got);
    }
    finding_say(
        subject,
        ". The likely cause is a race: a missing barrier or atomic. If only the order of its "
        "output varies, set `compare: sorted`. The sanitizer finds races in shared memory:");
    subject->next_step = NEXT_SANITIZER;
    return true;
}

bool finding_biased(struct subject *subject) {
    static const char *const ways[][2] = {
        [BIAS_OF_VALUE] = {"too low", "too high"},
        [BIAS_OF_MAGNITUDE] = {"too near zero", "too far from zero"},
        [BIAS_OF_UPDATE] = {"too small", "too large"}};
    const struct check_figures *check = subject->result->check;
    const struct bias *bias = check && check->outcome != OUTCOME_WRONG ? check->bias : NULL;
    if (!bias)
        return false;
    finding_say(subject,
                "each value is within the tolerance, but on average %s\"%s\" is %.3g%% %s, and "
                "rounding does not lean that far. Look for a dropped term, a wrong factor or a "
                "16-bit sum, here or in the reference; if it "
                "is meant, state a tolerance.",
                bias->of == BIAS_OF_UPDATE ? "the change to " : "", bias->buffer,
                100 * fabs(bias->share), ways[bias->of][bias->share > 0]);
    return true;
}

bool finding_other_inputs(struct subject *subject) {
    const struct check_figures *check = subject->result->check;
    const struct other_inputs *other =
        check && check->outcome != OUTCOME_WRONG ? check->other_inputs : NULL;
    if (!other || other->outcome != OUTCOME_WRONG)
        return false;
    finding_say(subject, "it agrees with %s on the default fill, which has no negative numbers. ",
                check->reference ? check->reference : "the reference");
    if (other->reason)
        finding_say(subject, "On signed ones it failed: %s", other->reason);
    else
        finding_say(subject, "On signed ones %.0f of %.0f values differ", other->mismatches,
                    other->elements);
    if (other->first_mismatches.count)
        finding_say(subject, " (%s)", mismatch_text(subject->arena, other->first_mismatches.items));
    finding_say(subject, ". `fill: normal` reproduces that; if it is meant for positive numbers "
                         "only, say so with `fill: random`.");
    return true;
}
