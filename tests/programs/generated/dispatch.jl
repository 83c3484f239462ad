rate = 0.01

function total(values)
    sum = 0.0
    for value in values
        sum += value * rate # slow
    end
    return sum
end

const numbers = ones(10^6)
total(numbers)
start = ccall(:clock, Clong, ())
for _ in 1:20
    total(numbers)
end
println(ccall(:clock, Clong, ()) - start)
