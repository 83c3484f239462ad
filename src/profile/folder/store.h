// Where a rank's file is kept. Nothing here fails: an earlier profile is never overwritten, and where the
// wanted place cannot be written, or fills up, the file moves on to the next, until there is none left.
#pragma once

#include "profile/folder/backup.h"
#include "profile/folder/claim.h"

// The places that follow the wanted one: the current folder, TMPDIR, /tmp and HOME.
enum { STORE_PLACES = 4 };

struct store {
    char *folder;  // null before the first write, and when no place would take the file
    char *trouble; // why the profile is not where it was wanted, or null; the caller may take it
    char *wanted;  // or null
    char *default_name, *file_name;
    uint64_t launch_id; // 0 if the folder is this rank's alone
    struct arrival arrival;
    unsigned follows; // calls of store_follow_launch
    bool has_tried_wanted;
    unsigned next_place, end_place;
    int fd;
    size_t size; // that the file has
};

// That of a profile that the user has not named. The caller frees it.
char *store_default_name(const char *program);

// `wanted` is the folder that the user named, or null for one named after `program` and the time. The ranks
// of a launch give its id, and its name as `program`, and then all come to the same folder. `arrival` may be
// null. It touches no disk.
void store_open(struct store *store, const char *wanted, const char *program, uint32_t rank,
                uint64_t launch_id, const struct arrival *arrival);

// For a second file of the same rank, in one of the places and no other. It touches no disk.
void store_open_in_place(struct store *store, const struct store *first, unsigned place);

// Claims a folder by the same rules, for ranks that are yet to start, and returns it, or null. `name` is the
// launch's, or null for one made of `program` and the time. It skips the places before `first_place`.
char *store_reserve(const char *wanted, const char *name, const char *program, uint64_t launch_id,
                    unsigned first_place);

// The folder in one of the places to which ranks of that launch have moved, or null.
char *store_find(const char *name, uint64_t launch_id, unsigned place);

// The folder to ask for, for a launch by a job that was started in `directory` and whose own profile was
// `wanted`, which may be empty.
char *store_name_for_ranks(const char *directory, const char *wanted, const char *launcher);

// Makes the file hold the first `size` bytes of the backup.
void store_write(struct store *store, struct backup *backup, size_t size);

// The same, for the last time. It makes the file anew if the job has removed it, waits for a server to accept
// the bytes, and checks that they read back.
void store_write_last(struct store *store, struct backup *backup, size_t size);

// Gives the file up if it has turned out to fill a gap in an earlier launch's folder. Only for a rank whose
// launch is known to be still running. Unless `is_last`, it looks ever more seldom. A write must follow.
void store_follow_launch(struct store *store, bool is_last);

// Removes the file, if there is one.
void store_remove(struct store *store);

void store_close(struct store *store);
