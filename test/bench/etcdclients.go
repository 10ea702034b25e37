package main

import (
	"errors"
	"math/rand/v2"

	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

// etcdClients makes clients that share one connection, which gRPC serves faster than one for each.
func etcdClients(newClient func(run *session, conn *etcd.Client, nth int) operation) driver {
	return func(leader target, w workload) meter {
		conn := dialEtcd(leader)
		return clients(func(_ target, _ workload, nth int) operation { return newClient(leader.run, conn, nth) })(leader, w)
	}
}

func etcdPut(_ *session, conn *etcd.Client, _ int) operation {
	return func() error {
		_, err := conn.Put(conn.Ctx(), key(rand.IntN(keyCount)), value)
		return err
	}
}

// etcdGet is linearizable, as etcd's reads are by default.
func etcdGet(_ *session, conn *etcd.Client, _ int) operation {
	return func() error {
		reply, err := conn.Get(conn.Ctx(), key(rand.IntN(keyCount)))
		if err == nil && len(reply.Kvs) != 1 {
			return errors.New("etcd lacks a key that was loaded")
		}
		return err
	}
}

// etcdLocks has each client, with a session of its own, take and release one of so many mutexes.
func etcdLocks(locks int) driver {
	return etcdClients(func(run *session, conn *etcd.Client, nth int) operation {
		lease, err := concurrency.NewSession(conn)
		run.check(err)
		mutex := concurrency.NewMutex(lease, lockName(nth, locks))
		return func() error {
			if err := mutex.Lock(conn.Ctx()); err != nil {
				return err
			}
			return mutex.Unlock(conn.Ctx())
		}
	})
}
