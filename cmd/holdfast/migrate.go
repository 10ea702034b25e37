package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"holdfast/cmd/holdfast/migrate"
	"holdfast/core/wire"
	"holdfast/server/client"
)

// migrateFlags belong to import and export. Those of remoteFlags concern Holdfast.
type migrateFlags struct {
	URL       string `arg:"" name:"url" help:"redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB]. Without DB, every database is copied."`
	Overwrite bool   `env:"-" help:"Replace the keys that the target has."`
	DB        *int   `name:"db" env:"-" placeholder:"N" help:"Holdfast's database, if the URL names one of Redis. Default: the same number."`
	remoteFlags

	RedisPassword     string `group:"Redis" xor:"redis-password" placeholder:"PASSWORD" help:"Redis's password, unless the URL has it."`
	RedisPasswordFile string `group:"Redis" xor:"redis-password" placeholder:"FILE" help:"Read --redis-password from a file."`
	RedisCACert       string `group:"Redis" name:"redis-cacert" placeholder:"FILE" help:"As --cacert, for Redis."`
	RedisCert         string `group:"Redis" and:"redis-cert" placeholder:"FILE" help:"As --cert, for Redis."`
	RedisKey          string `group:"Redis" and:"redis-cert" placeholder:"FILE" help:"As --key, for Redis."`
	RedisSNI          string `group:"Redis" name:"redis-sni" placeholder:"NAME" help:"As --sni, for Redis."`
}

type importCmd struct{ migrateFlags }

func (i *importCmd) Run(ctx context.Context) error {
	job, err := i.importJob(ctx)
	if err != nil {
		return err
	}
	return runMigration(ctx, job, "Importing", "users, scripts, functions and settings")
}

type exportCmd struct{ migrateFlags }

func (e *exportCmd) Run(ctx context.Context) error {
	job, err := e.importJob(ctx)
	if err != nil {
		return err
	}
	job.Source, job.Target, job.Counters = job.Target, job.Source, true
	if job.Only != nil {
		job.Only = &migrate.Route{From: job.Only.To, To: job.Only.From}
	}
	return runMigration(ctx, job, "Exporting", "locks and their tokens, users, scripts, settings and the replies that ONCE keeps")
}

// importJob returns the job that copies from Redis to Holdfast.
func (f migrateFlags) importJob(ctx context.Context) (job migrate.Job, err error) {
	job = migrate.Job{Overwrite: f.Overwrite, Timeout: f.Timeout}
	password, err := passwordFlags{f.RedisPassword, f.RedisPasswordFile}.password()
	if err != nil {
		return job, aboutRedisFlags(err)
	}
	url, err := migrate.ParseURL(f.URL, password)
	switch {
	case err != nil:
		return job, exitError{exitUsage, err}
	case f.DB != nil && (url.DB == nil || *f.DB < 0 || *f.DB >= wire.Databases):
		return job, exitError{exitUsage, fmt.Errorf("--db takes 0 to %d, and a URL that names a database", wire.Databases-1)}
	case url.DB != nil:
		job.Only = &migrate.Route{From: *url.DB, To: *cmp.Or(f.DB, url.DB)}
	}
	if job.Source, err = f.redis(url); err == nil {
		job.Target, err = f.holdfast(ctx)
	}
	return job, err
}

func (f migrateFlags) redis(url migrate.URL) (migrate.Server, error) {
	options, err := remoteFlags{
		User: url.User, passwordFlags: passwordFlags{Password: url.Password},
		TLS: url.TLS, CACert: f.RedisCACert, Cert: f.RedisCert, Key: f.RedisKey, SNI: f.RedisSNI,
	}.clientOptions()
	if err != nil {
		return migrate.Server{}, aboutRedisFlags(err)
	}
	name := "Redis at " + url.Addr
	return migrate.Server{Name: name, Dial: func(ctx context.Context) (*client.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, f.Timeout)
		defer cancel()
		conn, err := client.Dial(ctx, url.Addr, options)
		if err == nil {
			if _, err = conn.Do(ctx, "PING"); err == nil || errorCode(err) == "NOPERM" {
				return conn, nil
			}
			_ = conn.Close()
		}
		return nil, explainRedisError(name, err)
	}}, nil
}

// aboutRedisFlags corrects the flags' names in an error of the code that both sides share.
func aboutRedisFlags(err error) error {
	flags, rest, _ := strings.Cut(err.Error(), ":")
	return errors.New(strings.ReplaceAll(flags, "--", "--redis-") + ":" + rest)
}

func explainRedisError(name string, err error) error {
	switch code := errorCode(err); {
	case code == "NOAUTH":
		return fmt.Errorf("%s needs a password: pass --redis-password-file, or set %s_REDIS_PASSWORD", name, envPrefix)
	case code == "WRONGPASS":
		return fmt.Errorf("%s refused the password: check it, and the URL's user", name)
	case code == "ERR" && strings.Contains(strings.ToUpper(err.Error()), "AUTH"): // the reply may quote the password
		return fmt.Errorf("%s refused the login: it may have no password, or no users", name)
	case code != "":
		return fmt.Errorf("%s: %w", name, err)
	case isTLSFailure(err):
		return fmt.Errorf("%s: %w: check that it has TLS, and --redis-cacert, --redis-sni, --redis-cert and --redis-key", name, err)
	}
	return fmt.Errorf("%s does not answer (%w): check the URL, which begins with rediss:// for TLS", name, err)
}

// holdfast returns the first node that serves.
func (f migrateFlags) holdfast(ctx context.Context) (migrate.Server, error) {
	options, err := f.clientOptions()
	if err != nil {
		return migrate.Server{}, err
	}
	addr, err := f.findNode(ctx, options, func(ctx context.Context, conn *client.Conn) error {
		if _, err := conn.Do(ctx, "DBSIZE"); errorCode(err) != "ERR" { // the job recognises a Sentinel
			return err
		}
		return nil
	})
	return migrate.Server{Name: "Holdfast at " + addr, Dial: func(ctx context.Context) (*client.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, f.Timeout)
		defer cancel()
		conn, err := dial(ctx, addr, options)
		return conn, explainNodeError(addr, err)
	}}, err
}
