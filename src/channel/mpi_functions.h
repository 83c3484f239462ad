// Every MPI function that is measured. Whoever includes this defines FUNCTION(name, role, reach, arguments),
// with a role as in mpi_roles.h and a reach as in job/mpi/function.h.
//
// `arguments` has a letter for each argument:
//   n t   the count and the type of the data          N T   arrays of them, an entry for each rank reached
//   b     a buffer that may be MPI_IN_PLACE           m u M U   what then stands for n, t, N and T
//   c     the communicator                            d     the rank that a message is sent to
//   r     any other rank: a root, source or target    p     a number of partitions, each of n elements
//   s     a status that has the size received         q     a persistent or freed request, or n
//   o     a new request that is not persistent        e g   the source or the message of a later receive
//   w     a request to complete, or an array of n     v     such a request, by value
//   f     whether any is complete                     k i   how many are, and which
//   S     a status for each of those                  R     a root that has no part if it is MPI_ROOT
//   .     anything else

// With the twin that takes 64-bit counts.
#define LARGE(name, role, reach, arguments) \
    FUNCTION(name, role, reach, arguments)  \
    FUNCTION(name##_c, role, reach, arguments)

// Blocking, immediate and persistent.
#define THREE_WAYS(name, lower_name, reach, arguments) \
    LARGE(name, MOVES, reach, arguments)               \
    LARGE(I##lower_name, MOVES, reach, arguments "o")  \
    LARGE(name##_init, PREPARES, reach, arguments ".q")

#define SEND(name, lower_name)                  \
    LARGE(name, MOVES, ONE, ".ntd.c")           \
    LARGE(I##lower_name, MOVES, ONE, ".ntd.co") \
    LARGE(name##_init, PREPARES, ONE, ".ntd.cq")

#define FILE_ACCESS(verb)                                  \
    LARGE(File_##verb, MOVES, ONE, "..nt.")                \
    LARGE(File_##verb##_all, MOVES, ONE, "..nt.")          \
    LARGE(File_##verb##_at, MOVES, ONE, "...nt.")          \
    LARGE(File_##verb##_at_all, MOVES, ONE, "...nt.")      \
    LARGE(File_##verb##_shared, MOVES, ONE, "..nt.")       \
    LARGE(File_##verb##_ordered, MOVES, ONE, "..nt.")      \
    LARGE(File_i##verb, MOVES, ONE, "..nto")               \
    LARGE(File_i##verb##_all, MOVES, ONE, "..nto")         \
    LARGE(File_i##verb##_at, MOVES, ONE, "...nto")         \
    LARGE(File_i##verb##_at_all, MOVES, ONE, "...nto")     \
    LARGE(File_i##verb##_shared, MOVES, ONE, "..nto")      \
    LARGE(File_##verb##_all_begin, MOVES, ONE, "..nt")     \
    LARGE(File_##verb##_at_all_begin, MOVES, ONE, "...nt") \
    LARGE(File_##verb##_ordered_begin, MOVES, ONE, "..nt") \
    FUNCTION(File_##verb##_all_end, WAITS, ONE, "...")     \
    FUNCTION(File_##verb##_at_all_end, WAITS, ONE, "...")  \
    FUNCTION(File_##verb##_ordered_end, WAITS, ONE, "...")

// The start and the end
FUNCTION(Init, STARTS_OR_ENDS, ONE, "..")
FUNCTION(Init_thread, STARTS_OR_ENDS, ONE, "....")
FUNCTION(Session_init, STARTS_OR_ENDS, ONE, "...")
FUNCTION(Finalize, STARTS_OR_ENDS, ONE, "")
FUNCTION(Session_finalize, STARTS_OR_ENDS, ONE, ".")
FUNCTION(Abort, STARTS_OR_ENDS, ONE, "..")
FUNCTION(Pcontrol, CONTROLS, ONE, "......") // tools give it more than the level
FUNCTION(Type_free, FREES_TYPE, ONE, ".")
FUNCTION(Request_free, FREES_REQUEST, ONE, "q")
FUNCTION(Grequest_start, MAKES_REQUEST, ONE, "....o")

// Point to point
SEND(Send, send)
SEND(Bsend, bsend)
SEND(Rsend, rsend)
SEND(Ssend, ssend)
LARGE(Recv, RECEIVES, ONE, "......s")
LARGE(Mrecv, RECEIVES, ONE, "....s")
LARGE(Irecv, POSTS, ONE, ".nte..o")
LARGE(Imrecv, POSTS, ONE, "...go")
LARGE(Recv_init, PREPARES, ONE, ".nte..q")
LARGE(Sendrecv, MOVES, ONE, ".ntd......c.")
LARGE(Isendrecv, MOVES, ONE, ".ntd......co")
LARGE(Sendrecv_replace, MOVES, ONE, ".ntd...c.")
LARGE(Isendrecv_replace, MOVES, ONE, ".ntd...co")
LARGE(Buffer_detach, WAITS, ONE, "..")
LARGE(Comm_detach_buffer, WAITS, ONE, "...")
LARGE(Session_detach_buffer, WAITS, ONE, "...")
FUNCTION(Buffer_flush, WAITS, ONE, "")
FUNCTION(Buffer_iflush, WAITS, ONE, "o")
FUNCTION(Comm_flush_buffer, WAITS, ONE, ".")
FUNCTION(Comm_iflush_buffer, WAITS, ONE, ".o")
FUNCTION(Session_flush_buffer, WAITS, ONE, ".")
FUNCTION(Session_iflush_buffer, WAITS, ONE, ".o")
FUNCTION(Psend_init, PREPARES, ONE, ".pntd.c.q")
FUNCTION(Precv_init, PREPARES, ONE, ".pntr...q")
FUNCTION(Pready, WAITS, ONE, "..")
FUNCTION(Pready_range, WAITS, ONE, "...")
FUNCTION(Pready_list, WAITS, ONE, "...")
FUNCTION(Start, STARTS_REQUESTS, ONE, "q")
FUNCTION(Startall, STARTS_REQUESTS, ONE, "nq")
FUNCTION(Probe, WAITS, ONE, "....")
FUNCTION(Mprobe, WAITS, ONE, ".....")
FUNCTION(Cancel, WAITS, ONE, ".")
FUNCTION(Wait, COMPLETES, ONE, "ws")
FUNCTION(Waitall, COMPLETES, ONE, "nwS")
FUNCTION(Waitany, COMPLETES, ONE, "nwis")
FUNCTION(Waitsome, COMPLETES, ONE, "nwkiS")

// Polls
FUNCTION(Test, TESTS, ONE, "wfs")
FUNCTION(Testall, TESTS, ONE, "nwfS")
FUNCTION(Testany, TESTS, ONE, "nwifs")
FUNCTION(Testsome, TESTS, ONE, "nwkiS")
FUNCTION(Iprobe, POLLS, ONE, ".....")
FUNCTION(Improbe, POLLS, ONE, "......")
FUNCTION(Parrived, POLLS, ONE, "...")
FUNCTION(Request_get_status, TESTS, ONE, "vfs")
FUNCTION(Request_get_status_all, TESTS, ONE, "nwfS")
FUNCTION(Request_get_status_any, TESTS, ONE, "nwifs")
FUNCTION(Request_get_status_some, TESTS, ONE, "nwkiS")
FUNCTION(Win_test, POLLS, ONE, "..")

// Collectives
FUNCTION(Barrier, WAITS, ONE, ".")
FUNCTION(Ibarrier, WAITS, ONE, ".o")
FUNCTION(Barrier_init, PREPARES, ONE, "..q")
THREE_WAYS(Bcast, bcast, ONE, ".ntrc")
THREE_WAYS(Reduce, reduce, ONE, "..nt.Rc")
THREE_WAYS(Allreduce, allreduce, ONE, "..nt.c")
THREE_WAYS(Scan, scan, ONE, "..nt.c")
THREE_WAYS(Exscan, exscan, ONE, "..nt.c")
THREE_WAYS(Gather, gather, ONE, "bnt.muRc")
THREE_WAYS(Gatherv, gatherv, ONE, "bnt.M.uRc")
THREE_WAYS(Scatter, scatter, ONE, ".mubntRc")
THREE_WAYS(Scatterv, scatterv, ONE, ".M.ubntRc")
THREE_WAYS(Allgather, allgather, ONE, "bnt.muc")
THREE_WAYS(Allgatherv, allgatherv, ONE, "bnt.M.uc")
THREE_WAYS(Alltoall, alltoall, PARTNERS, "bnt.muc")
THREE_WAYS(Alltoallv, alltoallv, PARTNERS, "bN.t.M.uc")
THREE_WAYS(Alltoallw, alltoallw, PARTNERS, "bN.T.M.Uc")
THREE_WAYS(Reduce_scatter, reduce_scatter, GROUP, "..Nt.c")
THREE_WAYS(Reduce_scatter_block, reduce_scatter_block, GROUP, "..nt.c")
THREE_WAYS(Neighbor_allgather, neighbor_allgather, ONE, ".nt...c")
THREE_WAYS(Neighbor_allgatherv, neighbor_allgatherv, ONE, ".nt....c")
THREE_WAYS(Neighbor_alltoall, neighbor_alltoall, NEIGHBOURS, ".nt...c")
THREE_WAYS(Neighbor_alltoallv, neighbor_alltoallv, NEIGHBOURS, ".N.t....c")
THREE_WAYS(Neighbor_alltoallw, neighbor_alltoallw, NEIGHBOURS, ".N.T....c")

// Communicators, which are made and freed collectively
FUNCTION(Comm_create, WAITS, ONE, "...")
FUNCTION(Comm_create_group, WAITS, ONE, "....")
FUNCTION(Comm_create_from_group, WAITS, ONE, ".....")
FUNCTION(Comm_dup, WAITS, ONE, "..")
FUNCTION(Comm_dup_with_info, WAITS, ONE, "...")
FUNCTION(Comm_idup, WAITS, ONE, "..o")
FUNCTION(Comm_idup_with_info, WAITS, ONE, "...o")
FUNCTION(Comm_set_info, WAITS, ONE, "..")
FUNCTION(Comm_split, WAITS, ONE, "....")
FUNCTION(Comm_split_type, WAITS, ONE, ".....")
FUNCTION(Comm_spawn, WAITS, ONE, "........")
FUNCTION(Comm_spawn_multiple, WAITS, ONE, ".........")
FUNCTION(Comm_accept, WAITS, ONE, ".....")
FUNCTION(Comm_connect, WAITS, ONE, ".....")
FUNCTION(Comm_join, WAITS, ONE, "..")
FUNCTION(Comm_disconnect, FREES_COMMUNICATOR, ONE, ".")
FUNCTION(Comm_free, FREES_COMMUNICATOR, ONE, ".")
FUNCTION(Intercomm_create, WAITS, ONE, "......")
FUNCTION(Intercomm_create_from_groups, WAITS, ONE, "........")
FUNCTION(Intercomm_merge, WAITS, ONE, "...")
FUNCTION(Cart_create, WAITS, ONE, "......")
FUNCTION(Cart_sub, WAITS, ONE, "...")
FUNCTION(Graph_create, WAITS, ONE, "......")
FUNCTION(Dist_graph_create, WAITS, ONE, ".........")
FUNCTION(Dist_graph_create_adjacent, WAITS, ONE, "..........")

// One-sided
LARGE(Put, MOVES, ONE, ".ntr....")
LARGE(Rput, MOVES, ONE, ".ntr....o")
LARGE(Get, MOVES, ONE, ".ntr....")
LARGE(Rget, MOVES, ONE, ".ntr....o")
LARGE(Accumulate, MOVES, ONE, ".ntr.....")
LARGE(Raccumulate, MOVES, ONE, ".ntr.....o")
LARGE(Get_accumulate, MOVES, ONE, "....ntr.....")
LARGE(Rget_accumulate, MOVES, ONE, "....ntr.....o")
FUNCTION(Fetch_and_op, MOVES, ONE, "..tr...")
FUNCTION(Compare_and_swap, MOVES, ONE, "...tr..")
LARGE(Win_create, WAITS, ONE, "......")
LARGE(Win_allocate, WAITS, ONE, "......")
LARGE(Win_allocate_shared, WAITS, ONE, "......")
FUNCTION(Win_create_dynamic, WAITS, ONE, "...")
FUNCTION(Win_set_info, WAITS, ONE, "..")
FUNCTION(Win_free, WAITS, ONE, ".")
FUNCTION(Win_fence, WAITS, ONE, "..")
FUNCTION(Win_start, WAITS, ONE, "...")
FUNCTION(Win_complete, WAITS, ONE, ".")
FUNCTION(Win_post, WAITS, ONE, "...")
FUNCTION(Win_wait, WAITS, ONE, ".")
FUNCTION(Win_lock, WAITS, ONE, "....")
FUNCTION(Win_lock_all, WAITS, ONE, "..")
FUNCTION(Win_unlock, WAITS, ONE, "..")
FUNCTION(Win_unlock_all, WAITS, ONE, ".")
FUNCTION(Win_flush, WAITS, ONE, "..")
FUNCTION(Win_flush_all, WAITS, ONE, ".")
FUNCTION(Win_flush_local, WAITS, ONE, "..")
FUNCTION(Win_flush_local_all, WAITS, ONE, ".")
FUNCTION(Win_sync, POLLS, ONE, ".")

// Files
FILE_ACCESS(read)
FILE_ACCESS(write)
FUNCTION(File_open, WAITS, ONE, ".....")
FUNCTION(File_close, WAITS, ONE, ".")
FUNCTION(File_delete, WAITS, ONE, "..")
FUNCTION(File_get_size, WAITS, ONE, "..")
FUNCTION(File_set_size, WAITS, ONE, "..")
FUNCTION(File_preallocate, WAITS, ONE, "..")
FUNCTION(File_set_view, WAITS, ONE, "......")
FUNCTION(File_set_info, WAITS, ONE, "..")
FUNCTION(File_set_atomicity, WAITS, ONE, "..")
FUNCTION(File_seek, WAITS, ONE, "...")
FUNCTION(File_seek_shared, WAITS, ONE, "...")
FUNCTION(File_get_position_shared, WAITS, ONE, "..")
FUNCTION(File_sync, WAITS, ONE, ".")

#undef LARGE
#undef THREE_WAYS
#undef SEND
#undef FILE_ACCESS
#undef FUNCTION
