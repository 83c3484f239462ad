// What an MPI function does, for the probe and for the analysis. mpi_functions.h gives each its role.
#pragma once

// The order matters: the interceptors test for ranges of these.
enum mpi_role {
    MPI_ROLE_WAITS,           // it has a time, but no size
    MPI_ROLE_POLLS,           // the same, but may be called so often that clocks would cost too much
    MPI_ROLE_COMPLETES,       // it waits for requests
    MPI_ROLE_TESTS,           // it polls them
    MPI_ROLE_MOVES,           // its arguments give a size
    MPI_ROLE_RECEIVES,        // its status does
    MPI_ROLE_POSTS,           // the status of the call that completes it does
    MPI_ROLE_STARTS_REQUESTS, // the calls that prepared its requests did
    MPI_ROLE_PREPARES,
    MPI_ROLE_STARTS_OR_ENDS,
    MPI_ROLE_FREES_COMMUNICATOR,
    MPI_ROLE_FREES_TYPE,    // not counted
    MPI_ROLE_FREES_REQUEST, // not counted
    MPI_ROLE_MAKES_REQUEST, // not counted
    MPI_ROLE_CONTROLS,      // not counted
};
