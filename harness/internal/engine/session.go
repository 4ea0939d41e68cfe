package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/cpuguy83/dockercfg"
	"golang.org/x/net/http2"
	"google.golang.org/protobuf/encoding/protowire"
)

// BuildKit takes no login with a build. It asks for that of a registry when it needs it, by gRPC,
// over a connection that its client has opened. To pull an image beforehand is not enough: the
// containerd image store finds none by its digest, and a pull is only for the engine's processor.

// The calls that are answered, and the fields of their messages.
const (
	healthCall = "/grpc.health.v1.Health/Check" // BuildKit ends a session that fails it
	loginCall  = "/moby.filesync.v1.Auth/Credentials"

	loginHost   protowire.Number = 1
	loginUser   protowire.Number = 1
	loginSecret protowire.Number = 2
)

// buildSession gives one build the logins that it asks for, and no secret or SSH agent.
type buildSession struct {
	id string
	net.Conn

	mu     sync.Mutex
	unread error // of the first login that could not be read
}

func (e *Engine) openSession(ctx context.Context) (s *buildSession, err error) {
	s = &buildSession{id: rand.Text()}
	s.Conn, err = e.client.DialHijack(ctx, "/session", "h2c", map[string][]string{
		"X-Docker-Expose-Session-Uuid":        {s.id},
		"X-Docker-Expose-Session-Grpc-Method": {healthCall, loginCall},
	})
	if err != nil {
		return nil, fmt.Errorf("open a session with BuildKit: %w\nWith DOCKER_BUILDKIT=0 the older builder is used", err)
	}
	go new(http2.Server).ServeConn(s.Conn, &http2.ServeConnOpts{Handler: s}) //nolint:staticcheck // what replaces it needs a listener
	return s, nil
}

// ServeHTTP answers a call. A message follows a byte that says it is not compressed, and its length.
func (s *buildSession) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const (
		prefixSize, longestRequest = 5, 4096
		ok, unimplemented          = "0", "12"
	)
	request, _ := io.ReadAll(io.LimitReader(r.Body, longestRequest)) // one that is cut short names no host
	w.Header().Set("Content-Type", "application/grpc")
	var reply []byte
	switch r.URL.Path {
	case healthCall:
	case loginCall:
		reply = s.login(string(slices.Concat(fields(request[min(prefixSize, len(request)):], loginHost)...)))
	default:
		w.Header().Set("Grpc-Status", unimplemented)
		return
	}
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", ok)
	_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(reply))), reply...)) // the build tells if it fails
}

// login gives an empty one in place of one that cannot be read, as a public image needs none.
func (s *buildSession) login(host string) (reply []byte) {
	login, err := loginFor(dockercfg.ResolveRegistryHost(host))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread = cmp.Or(s.unread, err)
	reply = protowire.AppendString(protowire.AppendTag(reply, loginUser, protowire.BytesType), login.Username)
	return protowire.AppendString(protowire.AppendTag(reply, loginSecret, protowire.BytesType), cmp.Or(login.Password, login.IdentityToken))
}

// explain takes the error of a pull that has failed.
func (s *buildSession) explain(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return withUnreadLogin(err, s.unread)
}
