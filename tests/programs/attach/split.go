// build: CGO_ENABLED=0 GOCACHE=$PWD/../go-cache go build -o {exe} {src}
// Spends 75 and 25% of its time in two functions.
package main

//go:noinline
func spin(steps int) (x uint64) {
	for x = 1; steps > 0; steps-- {
		x ^= x << 13
		x ^= x >> 7
	}
	return x
}

//go:noinline
func most() uint64 { return spin(750000) + 1 }

//go:noinline
func rest() uint64 { return spin(250000) + 1 }

func main() {
	for round := 0; round < 700; round++ {
		most()
		rest()
	}
}
