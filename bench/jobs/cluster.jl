# A cluster of stars under their own gravity, by leapfrog steps.
using Random

function accelerations(places)
    result = zero(places)
    for i in axes(places, 2), j in 1:i-1
        apart = ntuple(axis -> places[axis, j] - places[axis, i], 3)
        pull = 1 / (size(places, 2) * sqrt(sum(abs2, apart) + 1e-3)^3)
        for axis in 1:3
            result[axis, i] += pull * apart[axis]
            result[axis, j] -= pull * apart[axis]
        end
    end
    result
end

function simulate(stars, steps, step_size)
    random = Xoshiro(1)
    places, speeds = randn(random, 3, stars), 0.3 * randn(random, 3, stars)
    for step in 1:steps
        speeds += step_size * accelerations(places)
        places += step_size * speeds
        radii = sort([sqrt(sum(abs2, star)) for star in eachcol(places)])
        step % 500 == 0 && println("Half of the mass is within ", radii[stars ÷ 2])
    end
end

simulate(300, 5000, 0.002)
