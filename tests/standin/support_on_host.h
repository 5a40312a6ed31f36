/* jitscope's own kernels, as loops over the same functions of an element that the GPU runs. */
#pragma once

/* `name` is without "jitscope_". Those that touch no buffer do nothing. */
void support_on_host(const char *name, unsigned blocks, void **args);
