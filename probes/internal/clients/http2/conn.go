//go:build linux

package http2

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/racewindow/racewindow/probes"
	"github.com/racewindow/racewindow/probes/internal/clients/link"
	"github.com/racewindow/racewindow/probes/internal/clients/request"
	"github.com/racewindow/racewindow/probes/internal/clients/turn"
)

// The numbers of RFC 9113, and our own window.
const (
	firstWindow    = 65535
	frameSize      = 16384
	headerTable    = 4096
	receiveWindow  = 4 << 20
	renewWindowsAt = receiveWindow / 4
)

// conn is one connection. Its reader has a goroutine; any other may open a stream.
type conn struct {
	link   *link.Link
	pool   *Pool
	framer *http2.Framer

	// writing is locked for each write, and while a stream takes its id. It comes before mu.
	writing sync.Mutex
	out     *bufio.Writer
	encoder *hpack.Encoder
	block   bytes.Buffer // the headers or the data that are being written

	mu           sync.Mutex
	changed      *sync.Cond // a window has grown, or a stream has ended
	streams      map[uint32]*stream
	nextID       uint32
	reserved     int // streams that are open, or about to be
	mostStreams  int
	window       int // for sending
	streamWindow int // that of a new stream
	goneAway     bool
	ended        bool

	unrenewed int // the reader's: what has come since the window was last renewed
}

// greet exchanges settings, and starts the reader. A place is reserved for the first stream.
func greet(l *link.Link, pool *Pool) (*conn, error) {
	c := &conn{
		link:         l,
		pool:         pool,
		out:          bufio.NewWriter(l),
		streams:      map[uint32]*stream{},
		nextID:       1,
		reserved:     1,
		mostStreams:  math.MaxInt,
		window:       firstWindow,
		streamWindow: firstWindow,
	}
	c.changed = sync.NewCond(&c.mu)
	c.encoder = hpack.NewEncoder(&c.block)
	c.framer = http2.NewFramer(c.out, bufio.NewReader(l))
	c.framer.ReadMetaHeaders = hpack.NewDecoder(headerTable, nil)
	c.framer.MaxHeaderListSize = request.LongestHead
	c.framer.SetMaxReadFrameSize(frameSize)
	c.framer.SetReuseFrames()
	c.write(func() error {
		_, err := c.out.WriteString(http2.ClientPreface)
		return errors.Join(err, c.framer.WriteSettings(
			http2.Setting{ID: http2.SettingEnablePush, Val: 0},
			http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindow},
		), c.framer.WriteWindowUpdate(0, receiveWindow-firstWindow))
	})
	frame, err := c.framer.ReadFrame()
	if err != nil {
		return nil, err
	}
	settings, isSettings := frame.(*http2.SettingsFrame)
	if !isSettings {
		return nil, errors.New("the server's first frame is not its settings")
	}
	c.takeSettings(settings)
	go c.read()
	return c, nil
}

// write sends frames that no operation waits on. If that fails, the reader finds out why.
func (c *conn) write(frames func() error) {
	turn.Without(func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		if frames() == nil {
			_ = c.out.Flush()
		}
	})
}

// reserve takes a place for a stream, if there is one.
func (c *conn) reserve() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.goneAway || c.ended || c.reserved >= c.mostStreams {
		return false
	}
	c.reserved++
	return true
}

// leave gives a place back.
func (c *conn) leave() {
	c.mu.Lock()
	c.reserved--
	c.mu.Unlock()
	c.closeIfDrained()
}

func (c *conn) closeIfDrained() {
	c.mu.Lock()
	drained := c.goneAway && c.reserved == 0
	c.mu.Unlock()
	if drained && c.pool.options.HangsUp {
		_ = c.link.Close() // what became of it is in its record
	}
}

// usable reports whether it may ever take another stream.
func (c *conn) usable() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.goneAway && !c.ended
}

func (c *conn) whyUnusable() Ending {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.goneAway {
		return AboveGoAway
	}
	return Broken
}

func (c *conn) read() {
	turn.Resume()
	defer turn.Give()
	for {
		frame, err := c.framer.ReadFrame()
		if err != nil {
			break
		}
		c.take(frame)
	}
	_ = c.link.Close() // what became of it is in its record
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	for _, s := range c.streams {
		c.finish(s, Broken)
	}
}

func (c *conn) take(frame http2.Frame) {
	switch frame := frame.(type) {
	case *http2.MetaHeadersFrame:
		c.onStream(frame, func(s *stream) { c.takeHeaders(s, frame) })
	case *http2.DataFrame:
		c.takeData(frame)
	case *http2.RSTStreamFrame:
		ending := ResetByServer
		if frame.ErrCode == http2.ErrCodeRefusedStream {
			ending = RefusedStream
		}
		c.onStream(frame, func(s *stream) { c.finish(s, ending) })
	case *http2.GoAwayFrame:
		c.takeGoAway(frame)
	case *http2.SettingsFrame:
		c.takeSettings(frame)
	case *http2.WindowUpdateFrame:
		c.takeWindow(frame)
	case *http2.PingFrame:
		if !frame.IsAck() {
			c.write(func() error { return c.framer.WritePing(true, frame.Data) })
		}
	}
}

// onStream calls act under the lock, unless the frame's stream has ended.
func (c *conn) onStream(frame http2.Frame, act func(*stream)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.streams[frame.Header().StreamID]; s != nil {
		act(s)
	}
}

func (c *conn) takeGoAway(frame *http2.GoAwayFrame) {
	c.link.Notice(probes.Notice{Kind: probes.GoAwayFrame, Code: int(frame.ErrCode), LastStream: int(frame.LastStreamID)})
	c.mu.Lock()
	c.goneAway = true
	c.mu.Unlock()
	c.pool.options.OnGoAway()
	c.mu.Lock()
	for id, s := range c.streams {
		if id > frame.LastStreamID {
			c.finish(s, AboveGoAway)
		}
	}
	c.mu.Unlock()
	c.closeIfDrained()
}

func (c *conn) takeSettings(frame *http2.SettingsFrame) {
	if frame.IsAck() {
		return
	}
	c.mu.Lock()
	if most, given := frame.Value(http2.SettingMaxConcurrentStreams); given {
		c.mostStreams = int(most)
	}
	if window, given := frame.Value(http2.SettingInitialWindowSize); given {
		for _, s := range c.streams {
			s.window += int(window) - c.streamWindow
		}
		c.streamWindow = int(window)
	}
	c.changed.Broadcast()
	c.mu.Unlock()
	c.write(func() error {
		if size, given := frame.Value(http2.SettingHeaderTableSize); given {
			c.encoder.SetMaxDynamicTableSize(size)
		}
		return c.framer.WriteSettingsAck()
	})
}

func (c *conn) takeWindow(frame *http2.WindowUpdateFrame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if frame.StreamID == 0 {
		c.window += int(frame.Increment)
	} else if s := c.streams[frame.StreamID]; s != nil {
		s.window += int(frame.Increment)
	}
	c.changed.Broadcast()
}
