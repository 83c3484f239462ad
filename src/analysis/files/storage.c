#include "analysis/files/storage.h"

#include "base/compiler.h"
#include "core/match.h"

#include <stddef.h>

static const struct storage kinds[] = {
    {"lustre", "Lustre", true, 3},
    {"gpfs", "GPFS", true, 3},
    {"beegfs", "BeeGFS", true, 3},
    {"ceph", "Ceph", true, 3},
    {"@(panfs|wekafs|dvs|pvfs2)", "parallel", true, 3},
    {"nfs?(4)", "NFS", true, 2},
    {"@(cifs|smb3|9p|afs)", "network", true, 2},
    {"@(fuse|fuse.!(*squashfuse*|fuse-overlayfs)|virtiofs)", "FUSE", true, 2},
    {"@(tmpfs|ramfs)", "tmpfs", false, 1},
    {"@(proc|sysfs|devtmpfs|devpts|cgroup*)", "kernel", false, 1},
    {"?*", "local", false, 1},
    {"", NULL, false, 1},
};

const struct storage *storage_of(const char *type)
{
    const struct storage *kind = kinds;
    while (kind + 1 < kinds + COUNT_OF(kinds) && !fits_pattern(type ?: "", kind->types))
        kind++;
    return kind;
}
