package main

import (
	"encoding/json"
	"io"

	"holdfast/cluster/api"
)

// A statusReport is what "status --json" prints, also when no node answers.
type statusReport struct {
	Serving     bool         `json:"serving"`
	Error       string       `json:"error,omitempty"`
	Leader      *string      `json:"leader"`
	SpareVoters *int         `json:"spare_voters"`
	Members     []api.Member `json:"members"`
}

func printStatusJSON(out io.Writer, members []api.Member, failure error) error {
	report := statusReport{Serving: failure == nil, Members: append([]api.Member{}, members...)}
	if failure != nil {
		report.Error = failure.Error()
	}
	if len(members) > 0 {
		report.SpareVoters = new(api.MarginOf(members).Spare())
	}
	for _, member := range members {
		if member.Role == api.Leader {
			report.Leader = &member.ID
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
