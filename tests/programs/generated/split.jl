# Usage: julia split.jl SECONDS [profile]
# With "profile", it prints the samples that Julia's own profiler gave to each part.
@inline function churn(x)
    return sqrt(x * x + 1.0) * 0.5 # inlined
end

for (name, turns) in ((:sixty, 6), (:thirty, 3), (:ten, 1))
    @eval @noinline function $name(x)
        for _ in 1:$turns * 10_000
            x = churn(x) # loop
        end
        return x
    end
end

cpu_s() = ccall(:clock, Clong, ()) / 1e6

function rounds(seconds)
    x, finish = 1.0, cpu_s() + seconds
    while cpu_s() < finish
        for _ in 1:50 # a thread often loses its core as it reads that clock, so it does so seldom
            x = ten(thirty(sixty(x)))
        end
    end
    return x
end

seconds = parse(Float64, ARGS[1])
if length(ARGS) > 1
    using Profile
    rounds(0.0)
    Profile.init(delay = 0.004)
    @eval @profile rounds(seconds)
    data, frames = Profile.retrieve(include_meta = false)
    for name in (:sixty, :thirty, :ten)
        println(name, " ", count(pc -> any(frame -> frame.func == name, frames[pc]), data))
    end
else
    fetch(Threads.@spawn rounds(seconds))
    GC.gc() # collect
end
