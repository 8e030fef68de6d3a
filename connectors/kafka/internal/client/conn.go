// Package client talks to Kafka through kafka-go's protocol layer. Record batches, fetches and metadata
// are coded here, as kafka-go confuses null with empty, checks no checksum and knows no topic ids.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/segmentio/kafka-go/sasl"
)

const clientID = "penstock"

// spoken has the oldest and newest version used of each request.
var spoken = map[protocol.ApiKey][2]int16{
	protocol.Produce: {3, 8}, protocol.Fetch: {4, 13}, protocol.ListOffsets: {2, 5}, protocol.Metadata: {4, 10},
	protocol.OffsetCommit: {2, 7}, protocol.OffsetFetch: {2, 5}, protocol.FindCoordinator: {0, 2},
	protocol.JoinGroup: {1, 5}, protocol.SyncGroup: {0, 3}, protocol.LeaveGroup: {0, 2},
	protocol.Heartbeat:      {0, 0}, // kafka-go misreads the error code of later versions
	protocol.InitProducerId: {0, 1}, protocol.SaslHandshake: {1, 1}, protocol.SaslAuthenticate: {0, 1},
	protocol.ApiVersions: {0, 0}, protocol.CreateTopics: {2, 4}, protocol.DeleteRecords: {0, 1},
}

// conn has one request under way at a time, and is closed after any error, so responses need no matching.
type conn struct {
	net.Conn
	// offered has the versions that the broker knows.
	offered   map[protocol.ApiKey][2]int16
	idleSince time.Time
}

func (c *conn) version(key protocol.ApiKey) (int16, error) {
	ours := spoken[key]
	if c.offered == nil {
		return ours[0], nil
	}
	theirs, known := c.offered[key]
	if version := min(ours[1], theirs[1]); known && version >= max(ours[0], theirs[0]) {
		return version, nil
	}
	return 0, fmt.Errorf("the broker does not take %s requests of version %d to %d", key, ours[0], ours[1])
}

// receive returns a response with its length and correlation id.
func (c *conn) receive() ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(c, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if c.offered == nil && size > 64<<10 {
		return nil, errors.New("the reply is not Kafka's; check the port and security_protocol")
	} else if size < 4 || size > MaxBatchSize {
		return nil, fmt.Errorf("the reply has %d bytes, and the limit is %d MB", size, MaxBatchSize>>20)
	}
	response := make([]byte, 4+size)
	copy(response, length[:])
	_, err := io.ReadFull(c, response[4:])
	return response, err
}

// roundTrip sends a request that kafka-go codes.
func roundTrip[R protocol.Message](c *conn, request protocol.Message) (response R, err error) {
	version, err := c.version(request.ApiKey())
	if err != nil {
		return response, err
	}
	if err := protocol.WriteRequest(c, version, 0, clientID, request); err != nil {
		return response, err
	}
	data, err := c.receive()
	if err != nil {
		return response, err
	}
	_, message, err := protocol.ReadResponse(bytes.NewReader(data), request.ApiKey(), version)
	response, _ = message.(R)
	return response, err
}

// exchange sends a request that is coded here. It is flexible from the given version on.
func (c *conn) exchange(key protocol.ApiKey, flexibleFrom int16, write func(*encoder, int16), read func(*decoder, int16)) error {
	version, err := c.version(key)
	if err != nil {
		return err
	}
	e := encoder{data: make([]byte, 4, 256)}
	e.int16(int16(key))
	e.int16(version)
	e.int32(0)
	e.string(clientID)
	e.flexible = version >= flexibleFrom
	e.noTags()
	write(&e, version)
	e.noTags()
	binary.BigEndian.PutUint32(e.data, uint32(len(e.data)-4))
	if _, err := c.Write(e.data); err != nil {
		return err
	}
	data, err := c.receive()
	if err != nil {
		return err
	}
	d := decoder{data: data[8:], flexible: e.flexible}
	d.skipTags()
	read(&d, version)
	return d.err
}

// until runs f, and breaks it off when ctx ends.
func (c *conn) until(ctx context.Context, f func(*conn) error) error {
	stop := context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Unix(1, 0)) })
	err := f(c)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = c.Close()
	}
	return err
}

// dialTimeout lets the next broker be tried soon when a host is gone.
const dialTimeout = 10 * time.Second

func dial(ctx context.Context, config *Config, address string) (*conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	connect := dialer.DialContext
	if config.TLS != nil {
		connect = (&tls.Dialer{NetDialer: dialer, Config: config.TLS}).DialContext
	}
	socket, err := connect(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket}
	return c, c.until(ctx, func(c *conn) error {
		versions, err := roundTrip[*apiversions.Response](c, &apiversions.Request{})
		if err != nil {
			return err
		}
		c.offered = map[protocol.ApiKey][2]int16{}
		for _, v := range versions.ApiKeys {
			c.offered[protocol.ApiKey(v.ApiKey)] = [2]int16{v.MinVersion, v.MaxVersion}
		}
		if versions.ErrorCode != 0 || config.SASL == nil {
			return refusal(versions.ErrorCode)
		}
		return c.authenticate(ctx, config.SASL)
	})
}

func (c *conn) authenticate(ctx context.Context, mechanism sasl.Mechanism) error {
	handshake, err := roundTrip[*saslhandshake.Response](c, &saslhandshake.Request{Mechanism: mechanism.Name()})
	if err != nil {
		return err
	} else if handshake.ErrorCode != 0 {
		return fmt.Errorf("sasl_mechanism is %s, and the broker offers %q: %w", mechanism.Name(), handshake.Mechanisms, refusal(handshake.ErrorCode))
	}
	session, answer, err := mechanism.Start(ctx)
	for done := false; !done && err == nil; {
		var challenge *saslauthenticate.Response
		if challenge, err = roundTrip[*saslauthenticate.Response](c, &saslauthenticate.Request{AuthBytes: answer}); err != nil {
			break
		} else if challenge.ErrorCode != 0 {
			return fmt.Errorf("check sasl_username and sasl_password: %w", refusal(challenge.ErrorCode))
		}
		done, answer, err = session.Next(ctx, challenge.AuthBytes)
	}
	return err
}

// refusal is nil for the error code 0.
func refusal(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}
