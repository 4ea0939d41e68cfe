// Package jdwp speaks the few commands of the Java Debug Wire Protocol that the probe needs.
//
// It takes every id to have 8 bytes, as in any 64-bit JVM.
package jdwp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
)

const (
	handshake     = "JDWP-Handshake"
	headerSize    = 11
	isReply       = 0x80
	largestPacket = 64 << 20
)

// command is a command set, and a command in that.
type command [2]byte

// Error is a JVM's refusal of a command, such as for a class with no line table.
type Error uint16

func (e Error) Error() string { return fmt.Sprintf("the JVM answered with error %d", uint16(e)) }

// Conn is a connection to a JVM. It is safe for concurrent use.
type Conn struct {
	socket *net.TCPConn

	mu      sync.Mutex
	lastID  uint32
	pending map[uint32]chan *packet // nil once it is closed
}

// Open shakes hands. Then it calls back with each set of events, which must not wait for a reply,
// and with none when the connection has ended.
func Open(socket *net.TCPConn, onEvents func([]Event)) (*Conn, error) {
	answer := make([]byte, len(handshake))
	_, err := io.WriteString(socket, handshake)
	if err == nil {
		_, err = io.ReadFull(socket, answer)
	}
	if err != nil || string(answer) != handshake {
		return nil, errors.Join(errors.New("the JVM's debug agent did not answer"), err, socket.Close())
	}
	c := &Conn{socket: socket, pending: map[uint32]chan *packet{}}
	go c.read(onEvents)
	return c, nil
}

// Leave has the JVM drop all requests, and resume all threads. What it still sends is read, as it
// would tell the program's stderr of a broken pipe.
func (c *Conn) Leave() { _ = c.socket.CloseWrite() }

func (c *Conn) read(onEvents func([]Event)) {
	input := bufio.NewReader(c.socket)
	for header := make([]byte, headerSize); ; {
		if _, err := io.ReadFull(input, header); err != nil {
			break
		}
		size := binary.BigEndian.Uint32(header) - headerSize
		if size > largestPacket {
			break
		}
		p := &packet{data: make([]byte, size)}
		if _, err := io.ReadFull(input, p.data); err != nil {
			break
		}
		if header[8]&isReply == 0 {
			if events := p.events(); len(events) > 0 {
				onEvents(events)
			}
			continue
		}
		if code := binary.BigEndian.Uint16(header[9:]); code != 0 {
			p.err = Error(code)
		}
		c.deliver(binary.BigEndian.Uint32(header[4:]), p)
	}
	_ = c.socket.Close()
	c.mu.Lock()
	for _, reply := range c.pending {
		reply <- &packet{err: net.ErrClosed}
	}
	c.pending = nil
	c.mu.Unlock()
	onEvents(nil)
}

func (c *Conn) deliver(id uint32, p *packet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply := c.pending[id]; reply != nil {
		reply <- p
		delete(c.pending, id)
	}
}

// Reply waits for the answer to a command, and is called at most once. Commands are answered in
// order, so many can be sent before the first is waited for.
type Reply[T any] func() (T, error)

// ask sends a command. If that fails, the reader sees the connection end.
func ask[T any](c *Conn, what command, given arguments, decode func(*packet) T) Reply[T] {
	reply := make(chan *packet, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	if c.pending == nil {
		reply <- &packet{err: net.ErrClosed}
	} else {
		c.pending[id] = reply
	}
	c.mu.Unlock()
	header := append(arguments{}.int(int32(headerSize+len(given))).int(int32(id)), 0, what[0], what[1])
	_, _ = c.socket.Write(append(header, given...))
	return func() (T, error) {
		p := <-reply
		value := decode(p)
		return value, p.err
	}
}
