#include "record/system/arm_models.h"

#include "core/alloc.h"

char *arm_model_name(unsigned long implementer, unsigned long part)
{
    static const struct {
        unsigned implementer, part;
        const char *name;
    } models[] = {
        {0x41, 0xd0c, "Arm Neoverse N1"},  {0x41, 0xd49, "Arm Neoverse N2"}, {0x41, 0xd8e, "Arm Neoverse N3"},
        {0x41, 0xd40, "Arm Neoverse V1"},  {0x41, 0xd4f, "Arm Neoverse V2"}, {0x41, 0xd84, "Arm Neoverse V3"},
        {0x43, 0x0af, "Cavium ThunderX2"}, {0x46, 0x001, "Fujitsu A64FX"},   {0xc0, 0xac3, "AmpereOne"},
    };
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (models[i].implementer == implementer && models[i].part == part)
            return text_copy(models[i].name);
    return text_format("aarch64, implementer 0x%02lx, part 0x%03lx", implementer, part);
}
