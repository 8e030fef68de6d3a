package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
)

const loopback = "127.0.0.1"

// The ports lie below those of outgoing connections, one of which could otherwise take the port of a server that is down.
const firstPort, blockSize, blockCount = 10_000, 50, 320

func address(port int) string { return fmt.Sprintf("%s:%d", loopback, port) }

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

func checkFree(addr string) error {
	// A child that is forked meanwhile would keep the port bound until it has started its program.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return listener.Close()
}

// ports hands out each port once. A process claims a block by listening on its first port until it ends,
// so no other takes a port that is not bound yet, or whose server is down.
var ports struct {
	sync.Mutex
	claims    []net.Listener
	next, end int
}

// freeAddress leaves it to the server to say what is wrong if nothing can be bound.
func freeAddress() (addr string) {
	ports.Lock()
	defer ports.Unlock()
	for range 1000 {
		if ports.next == ports.end {
			first := firstPort + blockSize*rand.IntN(blockCount)
			addr = address(first)
			claim, err := net.Listen("tcp", addr)
			if err != nil {
				continue
			}
			ports.claims, ports.next, ports.end = append(ports.claims, claim), first+1, first+blockSize
		}
		addr = address(ports.next)
		ports.next++
		if checkFree(addr) == nil {
			break
		}
	}
	return addr
}

// FreeAddress is for a listener of the program under test, which keeps it through restarts.
func FreeAddress() string { return freeAddress() }
