// Follows the user's source in a host library, so every name has a prefix that no macro will have.
// It is C++11, and needs JITSCOPE_LIBRARIES and the JITSCOPE_CALL_ codes.
#include <dlfcn.h>
#include <exception>
#include <type_traits>

static char jitscope_words[1024];

extern "C" __attribute__((visibility("default"))) const char *jitscope_last_error(void) {
    return jitscope_words;
}

static int jitscope_fail(int jitscope_code, const char *jitscope_first, const char *jitscope_rest) {
    __builtin_snprintf(jitscope_words, sizeof jitscope_words, "%s: %s", jitscope_first,
                       jitscope_rest);
    return jitscope_code;
}

static int jitscope_status(cudaError_t jitscope_error, std::true_type) {
    return jitscope_error == cudaSuccess
               ? 0
               : jitscope_fail((int)jitscope_error, cudaGetErrorName(jitscope_error),
                               cudaGetErrorString(jitscope_error));
}

template <class jitscope_type>
static int jitscope_status(jitscope_type jitscope_value, std::true_type) {
    if ((long long)jitscope_value == 0)
        return 0;
    // The compiler writes "... [with jitscope_type = cublasStatus_t; ...]".
    const char *jitscope_name = __builtin_strstr(__PRETTY_FUNCTION__, "= ");
    jitscope_name = jitscope_name ? jitscope_name + 2 : "status";
    __builtin_snprintf(jitscope_words, sizeof jitscope_words, "it returned the %.*s %lld",
                       (int)__builtin_strcspn(jitscope_name, ";]"), jitscope_name,
                       (long long)jitscope_value);
    return JITSCOPE_CALL_BAD_STATUS;
}

// A copy, since the caller's bytes may be unaligned and must be the same for the next call.
template <class jitscope_parameter> struct jitscope_argument {
    typedef typename std::decay<jitscope_parameter>::type jitscope_type;
    static_assert(std::is_trivially_destructible<jitscope_type>::value,
                  "a parameter must be a number, a pointer or a plain struct");
    alignas(jitscope_type) unsigned char jitscope_bytes[sizeof(jitscope_type)];
    explicit jitscope_argument(const void *jitscope_from) {
        __builtin_memcpy(jitscope_bytes, jitscope_from, sizeof jitscope_bytes);
    }
    jitscope_parameter jitscope_get() {
        void *jitscope_address = jitscope_bytes;
        return static_cast<jitscope_parameter>(*static_cast<jitscope_type *>(jitscope_address));
    }
};

template <int... jitscope_i> struct jitscope_indices {};
template <int jitscope_n, int... jitscope_i>
struct jitscope_count : jitscope_count<jitscope_n - 1, jitscope_n - 1, jitscope_i...> {};
template <int... jitscope_i>
struct jitscope_count<0, jitscope_i...> : jitscope_indices<jitscope_i...> {};

template <class jitscope_result, class... jitscope_parameters, int... jitscope_i>
static int jitscope_apply(jitscope_result (*jitscope_function)(jitscope_parameters...),
                          void **jitscope_arguments, jitscope_indices<jitscope_i...>,
                          std::true_type jitscope_is_status) {
    (void)jitscope_arguments;
    return jitscope_status(
        jitscope_function(jitscope_argument<jitscope_parameters>(jitscope_arguments[jitscope_i])
                              .jitscope_get()...),
        jitscope_is_status);
}

template <class jitscope_result, class... jitscope_parameters, int... jitscope_i>
static int jitscope_apply(jitscope_result (*jitscope_function)(jitscope_parameters...),
                          void **jitscope_arguments, jitscope_indices<jitscope_i...>,
                          std::false_type) {
    (void)jitscope_arguments;
    (void)jitscope_function(
        jitscope_argument<jitscope_parameters>(jitscope_arguments[jitscope_i]).jitscope_get()...);
    return 0;
}

// The loader takes any library of the right name that the process already has, whatever the rpath.
static const char *jitscope_displaced_library() {
    static const char *const jitscope_paths[] = {JITSCOPE_LIBRARIES nullptr};
    for (const char *const *jitscope_path = jitscope_paths; *jitscope_path; jitscope_path++) {
        void *jitscope_handle = dlopen(*jitscope_path, RTLD_LAZY | RTLD_NOLOAD);
        if (!jitscope_handle)
            return *jitscope_path;
        dlclose(jitscope_handle);
    }
    return nullptr;
}

static const char *const jitscope_displaced = jitscope_displaced_library();

template <class jitscope_result, class... jitscope_parameters>
static int jitscope_call(jitscope_result (*jitscope_function)(jitscope_parameters...),
                         void **jitscope_arguments) {
    if (jitscope_displaced)
        return jitscope_fail(JITSCOPE_CALL_WRONG_LIBRARY, jitscope_displaced,
                             "another library of this name was loaded in its place");
    int jitscope_code;
#ifdef __EXCEPTIONS
    try {
#endif
        jitscope_code =
            jitscope_apply(jitscope_function, jitscope_arguments,
                           jitscope_count<(int)sizeof...(jitscope_parameters)>(),
                           std::integral_constant<bool, std::is_enum<jitscope_result>::value>());
#ifdef __EXCEPTIONS
    } catch (const std::exception &jitscope_exception) {
        jitscope_code =
            jitscope_fail(JITSCOPE_CALL_THREW, "it threw an exception", jitscope_exception.what());
    } catch (...) {
        jitscope_code =
            jitscope_fail(JITSCOPE_CALL_THREW, "it threw an exception", "not a std::exception");
    }
#endif
    // Always read, so that it is not left for the next call.
    cudaError_t jitscope_last = cudaGetLastError();
    return jitscope_code ? jitscope_code : jitscope_status(jitscope_last, std::true_type());
}

static inline void *jitscope_kernel(const void *jitscope_symbol) {
    cudaFunction_t jitscope_function = nullptr;
    cudaError_t jitscope_error = cudaGetFuncBySymbol(&jitscope_function, jitscope_symbol);
    cudaGetLastError();
    return jitscope_status(jitscope_error, std::true_type()) ? nullptr : jitscope_function;
}
