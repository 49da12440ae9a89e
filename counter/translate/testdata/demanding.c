// Gives up without AVX2, as a loader that was built for x86-64-v3 does.
int main(void) { return __builtin_cpu_supports("avx2") ? 0 : 127; }
