// build: go build -buildmode=pie -o {exe} {src}
// Go preempts its goroutines with the signal that sonde samples with, on alternate stacks of its own.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

func main() {
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for x, step := uint64(1), 0; step < 30000000 && x != 0; step++ {
				x ^= x << 13
				x ^= x >> 7
			}
			runtime.GC()
		}()
	}
	group.Wait()
	fmt.Println("ok")
}
