# Calls MPICH as MPI.jl does.
const library = ARGS[1]
const WORLD, DOUBLE, SUM = Cint(0x44000000), Cint(0x4c00080b), Cint(0x58000003)

function add(value)
    result = Ref(0.0)
    @ccall library.MPI_Allreduce(Ref(value)::Ptr{Cdouble}, result::Ptr{Cdouble}, 1::Cint, DOUBLE::Cint, SUM::Cint, WORLD::Cint)::Cint # reduce
    return result[]
end

@ccall library.MPI_Init(C_NULL::Ptr{Cvoid}, C_NULL::Ptr{Cvoid})::Cint
println(sum(add(1.0) for _ in 1:25))
@ccall library.MPI_Finalize()::Cint
