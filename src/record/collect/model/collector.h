// What the collector keeps for all its jobs. Only code that works across jobs includes this.
#pragma once

#include "record/collect/model/survey.h"
#include "record/collect/naming/binaries.h"
#include "record/collect/sampling.h"
#include "record/collect/saver.h"
#include "record/system/procfs.h"

struct collector {
    struct sampling sampling;
    struct survey survey;
    struct profile *profile; // the definitions that all the ranks share
    struct buffer own_directories;
    struct sources *sources;
    struct binaries binaries;
    struct gpus *gpus;
    struct outside *outside; // null until a thread is sampled from there
    VEC(struct job *) jobs;
    VEC(struct job *) finished_jobs; // whose files are not yet whole
    struct saver_workers saver_workers;
    struct worker gcov_worker;
    bool has_given_up_file;
    struct listener *listener; // null unless the ranks of a launch share it
    struct table processes_by_image, processes_by_pid;
    struct proc_file meminfo_file, loadavg_file;
    uint64_t last_pid;
    uint64_t polled_ns;
    uint32_t last_job_id;
};
