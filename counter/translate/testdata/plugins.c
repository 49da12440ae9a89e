// Loads each argument in turn, at the same address.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    void *plugin = dlopen(argv[i], RTLD_NOW);
    int (*answer)(void) = dlsym(plugin, "answer");
    printf("%d\n", answer());
    dlclose(plugin);
  }
}
