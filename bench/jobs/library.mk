CFLAGS = -O2 -g -fPIC

libparts.so: $(patsubst %.c,%.o,$(wildcard part*.c))
	$(CC) -shared $^ -o $@ -lm
