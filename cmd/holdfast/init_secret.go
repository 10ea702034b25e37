package main

import (
	"fmt"

	"holdfast/cluster/datadir"
)

type initSecretCmd struct {
	File string `arg:"" help:"The file to write, for --cluster-secret-file."`
}

func (i *initSecretCmd) Run() error {
	created, err := datadir.InitSecret(i.File)
	switch {
	case err != nil:
		return err
	case created:
		fmt.Printf("Wrote a new secret to %s. Give every node a copy, as --cluster-secret-file.\n", i.File)
	default:
		fmt.Printf("Kept the secret that is in %s.\n", i.File)
	}
	return nil
}
