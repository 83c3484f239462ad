// build: gcc -O1 {src} -o {exe} $(pkg-config --cflags --libs fuse3)
// Shows the folder of its first argument at its second, like a server that is 1 ms away and is never cached.
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fuse3/fuse.h>
#include <unistd.h>

enum { BYTES_PER_US = 16 };

static int root;

static const char *below(const char *path)
{
    return path[1] ? path + 1 : ".";
}

static int slowly(long result)
{
    int rc = result < 0 ? -errno : (int)result;
    usleep(1000);
    return rc;
}

static void *start(struct fuse_conn_info *connection, struct fuse_config *config)
{
    (void)connection;
    config->direct_io = 1;
    config->entry_timeout = config->attr_timeout = 0.001;
    return NULL;
}

static int look_up(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    return slowly(fstatat(root, below(path), status, 0));
}

static int list(const char *path, void *out, fuse_fill_dir_t fill, off_t at, struct fuse_file_info *file,
                enum fuse_readdir_flags flags)
{
    (void)at, (void)file, (void)flags;
    DIR *folder = fdopendir(openat(root, below(path), O_RDONLY));
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        fill(out, entry->d_name, NULL, 0, 0);
    return slowly(folder ? closedir(folder) : -1);
}

static int create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = slowly(openat(root, below(path), file->flags, mode));
    file->fh = (uint64_t)fd;
    return fd < 0 ? fd : 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
    return create(path, 0, file);
}

static int read_file(const char *path, char *bytes, size_t size, off_t at, struct fuse_file_info *file)
{
    (void)path;
    usleep((useconds_t)(size / BYTES_PER_US));
    return slowly(pread((int)file->fh, bytes, size, at));
}

static int write_file(const char *path, const char *bytes, size_t size, off_t at, struct fuse_file_info *file)
{
    (void)path;
    usleep((useconds_t)(size / BYTES_PER_US));
    return slowly(pwrite((int)file->fh, bytes, size, at));
}

static int sync_file(const char *path, int is_data_only, struct fuse_file_info *file)
{
    (void)path, (void)is_data_only, (void)file;
    return usleep(10000);
}

static int release(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return close((int)file->fh);
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {.init = start,
                                                      .getattr = look_up,
                                                      .readdir = list,
                                                      .create = create,
                                                      .open = open_file,
                                                      .read = read_file,
                                                      .write = write_file,
                                                      .fsync = sync_file,
                                                      .release = release};
    root = argc == 3 ? open(argv[1], O_RDONLY) : -1;
    return root < 0 ? 2 : fuse_main(3, ((char *[]){argv[0], "-f", argv[2], NULL}), &operations, NULL);
}
