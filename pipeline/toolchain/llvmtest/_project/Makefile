# Links with an absolute RPATH, which outranks any library path given later.
build/bin/opt: opt.c | build/lib/libwork.so
	mkdir -p $(@D)
	gcc -DREAL_OPT='"$(REAL_OPT)"' $< -Lbuild/lib -lwork -Wl,--disable-new-dtags,-rpath,"$$PWD/build/lib" -o $@

build/lib/libwork.so: work.c rounds.h
	mkdir -p $(@D)
	gcc $(CFLAGS) -shared -fPIC $< -o $@
