//go:build linux && failover

package failover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// A system is a replicated store under measurement.
type system interface {
	command(h *host, all []*host) []string
	// leads fails unless the host serves.
	leads(h *host) (bool, error)
	transfer(from, to *host) error
	// connect returns a client's way to write through the host.
	connect(h *host) (write func() error, err error)
}

type holdfast struct{}

const holdfastPort = "6379"

func (holdfast) command(h *host, all []*host) []string {
	return []string{
		harness.Binary(h.b), "serve", "--id", h.name, "--dir", h.dir, "--listen", h.ip + ":" + holdfastPort,
		"--allow-no-password", "--cluster-secret", harness.Secret, "--initial-cluster", members(all, "%s=%s:16379"),
	}
}

func (holdfast) do(h *host, command ...string) (client.Value, error) {
	ctx, cancel := context.WithTimeout(h.b.Context(), harness.Patience)
	defer cancel()
	conn, err := client.Dial(ctx, h.ip+":"+holdfastPort, client.Options{})
	if err != nil {
		return client.Value{}, err
	}
	defer conn.Close()
	return conn.Do(ctx, command...)
}

// number returns a field of INFO raft.
func (s holdfast) number(h *host, field string) (n int64, err error) {
	info, err := s.do(h, "INFO", "raft")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(info.Text, field+":")
	_, err = fmt.Sscan(rest, &n)
	return n, err
}

func (s holdfast) leads(h *host) (bool, error) {
	if _, err := s.do(h, "GET", "k"); err != nil {
		return false, err
	}
	leader, err := s.do(h, "RAFT", "LEADER")
	return leader.Text == h.name, err
}

func (s holdfast) transfer(from, to *host) error {
	_, err := s.do(from, "RAFT", "TRANSFER", to.name)
	return err
}

// One connection, and no retry: any error ends the benchmark.
func (holdfast) connect(h *host) (func() error, error) {
	conn, err := client.Dial(h.b.Context(), h.ip+":"+holdfastPort, client.Options{})
	if err != nil {
		return nil, err
	}
	h.b.Cleanup(func() { _ = conn.Close() })
	return func() error {
		_, err := conn.Do(h.b.Context(), "SET", "k", "v")
		return err
	}, nil
}

// etcd is driven through its JSON gateway.
type etcd struct{}

func (etcd) command(h *host, all []*host) []string {
	clients, peers := "http://"+h.ip+":2379", "http://"+h.ip+":2380"
	return []string{
		"etcd", "--name", h.name, "--data-dir", h.dir, "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", members(all, "%s=http://%s:2380"),
	}
}

type etcdAnswer struct {
	Leader string `json:"leader"`
	Header struct {
		Member string `json:"member_id"`
	} `json:"header"`
}

var direct = &http.Client{Transport: &http.Transport{}}

func (etcd) post(h *host, limit time.Duration, path, body string) (answer etcdAnswer, err error) {
	ctx, cancel := context.WithTimeout(h.b.Context(), limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+h.ip+":2379/v3/"+path, strings.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := direct.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, errors.New(response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}

func (s etcd) leads(h *host) (bool, error) {
	if _, err := s.post(h, time.Second, "kv/range", `{"key":"aw=="}`); err != nil {
		return false, err
	}
	status, err := s.post(h, time.Second, "maintenance/status", "{}")
	return status.Leader == status.Header.Member, err
}

func (s etcd) transfer(from, to *host) error {
	status, err := s.post(to, harness.Patience, "maintenance/status", "{}")
	if err == nil {
		_, err = s.post(from, harness.Patience, "maintenance/transfer-leadership", fmt.Sprintf(`{"targetID":%q}`, status.Header.Member))
	}
	return err
}

// etcd drops a write that it forwarded to a lost leader, and lets the client wait
// seven seconds to learn that. To its advantage, this client soon sends it again.
func (s etcd) connect(h *host) (func() error, error) {
	const retryAfter = 25 * time.Millisecond
	return func() (err error) {
		for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if _, err = s.post(h, retryAfter, "kv/put", `{"key":"aw==","value":"dg=="}`); err == nil {
				break
			}
		}
		return err
	}, nil
}

func members(all []*host, format string) string {
	var list []string
	for _, h := range all {
		list = append(list, fmt.Sprintf(format, h.name, h.ip))
	}
	return strings.Join(list, ",")
}
