#include "record/devices/properties.h"

#include "core/alloc.h"
#include "record/devices/identity.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int runtime_version(void)
{
    const char *names[] = {"libcudart.so", "libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"};
    const char *roots[] = {"", getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    for (size_t root = 0; root < COUNT_OF(roots); root++) {
        for (size_t name = 0; roots[root] && name < COUNT_OF(names); name++) {
            AUTO(text_free)
            char *path = text_format("%s%s%s", roots[root], root ? "/lib64/" : "", names[name]);
            void *library = dlopen(path, RTLD_LAZY);
            int (*ask)(int *), version;
            if (library && (ask = (int (*)(int *))dlsym(library, "cudaRuntimeGetVersion")) &&
                ask(&version) == 0)
                return version;
        }
    }
    return 0;
}

struct error *properties_open(struct driver *driver)
{
    unsetenv("CUDA_VISIBLE_DEVICES");
    const char *missing = driver_load(driver), *why = NULL;
    if (missing)
        return error_new("the properties need %s, which the driver lacks", missing);
    int code = driver->init(0);
    if (code)
        driver->describe_error(code, &why);
    return code ? error_new("the CUDA driver does not start: %s", why ? why : "an unknown error") : NULL;
}

int properties_find(const struct driver *driver, const char *uuid)
{
    int count = 0;
    driver->device_count(&count);
    for (int ordinal = 0, handle; ordinal < count; ordinal++) {
        uint8_t bytes[16];
        if (driver->device(&handle, ordinal) == 0 && driver->uuid(bytes, handle) == 0 &&
            strcmp(uuid_from_bytes(bytes).text, uuid_digits(uuid)) == 0)
            return handle;
    }
    return -1;
}
