package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"holdfast/cluster/backup"
	"holdfast/cmd/holdfast/progress"
	"holdfast/server/client"
)

type backupCmd struct {
	File string `arg:"" help:"The file to write, or - for standard output. An earlier one is replaced only by a whole backup."`
	remoteFlags
}

func (b *backupCmd) Run(ctx context.Context) error {
	out, err := createOutput(b.File)
	if err != nil {
		return err
	}
	defer out.discard()
	var header backup.Header
	err = b.onAnyNode(ctx, func(startCtx context.Context, conn *client.Conn) error {
		_, err := conn.Do(startCtx, "RAFT", "BACKUP", "START")
		if err != nil && errorCode(err) == "" {
			return unavailableError{fmt.Errorf("no backup began (%w): the node may be catching up; raise --timeout, or ask another", err)}
		}
		if err == nil {
			header, err = copyBackup(out, &backupPieces{ctx: ctx, conn: conn, timeout: b.Timeout})
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := out.commit(); err != nil {
		return fmt.Errorf("cannot write %s: %w", b.File, err)
	}
	if out.temporary() { // else standard output may be where the backup went
		fmt.Printf("Wrote %s: %d bytes, with every write up to %s.\n", b.File, out.written, formatTime(header.Time))
	}
	return nil
}

// copyBackup checks a backup as it passes.
func copyBackup(to io.Writer, from io.Reader) (backup.Header, error) {
	bar := progress.Bytes("Backing up", progress.Unknown)
	defer bar.Clear()
	in, err := backup.NewReader(io.TeeReader(from, io.MultiWriter(to, bar)))
	if err == nil {
		err = in.Finish()
	}
	if err != nil {
		// The cause is not wrapped: after a TRYAGAIN, the next node's backup would follow this part of one.
		return backup.Header{}, errors.New("the backup failed: " + err.Error())
	}
	return in.Header, nil
}

// piecesAhead are asked for before they are needed, so that a distant node is not idle.
const piecesAhead = 8

// backupPieces reads the backup that has been started on a connection.
type backupPieces struct {
	ctx     context.Context
	conn    *client.Conn
	timeout time.Duration // for each piece

	asked int // and not yet received
	piece strings.Reader
	err   error
}

func (p *backupPieces) Read(into []byte) (int, error) {
	for p.piece.Len() == 0 && p.err == nil {
		p.err = p.next()
	}
	if p.err != nil {
		return 0, p.err
	}
	return p.piece.Read(into)
}

func (p *backupPieces) next() error {
	ctx, cancel := context.WithTimeout(p.ctx, p.timeout)
	defer cancel()
	for ; p.asked < piecesAhead; p.asked++ {
		p.conn.Send("RAFT", "BACKUP", "NEXT")
	}
	if err := p.conn.Flush(ctx); err != nil {
		return err
	}
	piece, err := p.conn.Receive(ctx)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the node closed the connection")
	case err == nil && piece.Kind == client.KindNull:
		return io.EOF
	}
	p.asked--
	p.piece.Reset(piece.Text)
	return err
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000 MST") }
