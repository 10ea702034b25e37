package core

import (
	"strings"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

const (
	setNotificationsName = "holdfast.setnotifications"
	getNotificationsName = "holdfast.getnotifications"
)

var notificationCommands = []spec{
	{Name: setNotificationsName, Arity: 2, Flags: command.Internal, Write: setNotifications,
		Summary: "Chooses the keyspace events that are published."},
	{Name: getNotificationsName, Arity: 1, Flags: command.Internal, Read: getNotifications,
		Summary: "Tells which keyspace events are published."},
}

const (
	// eventLetters has a letter for each bit of a store.EventClass, the lowest first.
	eventLetters = "g$lshzxetdnKE"
	// commonEvents is what the letter A stands for.
	commonEvents = store.NewKeyEvent - 1

	notificationsSetting = "notify-keyspace-events"
)

var (
	errEventClass = command.RefusedSetting(notificationsSetting, "Invalid event class character. Use 'Ag$lshzxeKEtmdn'.")
	errKeyMisses  = command.RefusedSetting(notificationsSetting, "the class 'm' is not supported: reads do not pass through the log, so they cannot publish")
)

// SetNotifications returns the write that sets notify-keyspace-events for the whole cluster.
func SetNotifications(flags []byte) wire.Command {
	return wire.Command{Args: [][]byte{[]byte(setNotificationsName), flags}}
}

// GetNotifications returns the read whose reply, a bulk string, is notify-keyspace-events.
func GetNotifications() wire.Command {
	return wire.Command{Args: [][]byte{[]byte(getNotificationsName)}}
}

func setNotifications(tx *store.Tx, args []string, out *reply.Writer) error {
	var classes store.EventClass
	for _, letter := range []byte(args[1]) {
		switch bit := strings.IndexByte(eventLetters, letter); {
		case bit >= 0:
			classes |= 1 << bit
		case letter == 'A':
			classes |= commonEvents
		case letter == 'm':
			return errKeyMisses
		default:
			return errEventClass
		}
	}
	tx.SetNotifying(classes)
	out.OK()
	return nil
}

func getNotifications(v *store.View, _ []string, out *reply.Writer) error {
	var letters []byte
	classes := v.Notifying()
	if classes&commonEvents == commonEvents {
		letters, classes = append(letters, 'A'), classes&^commonEvents
	}
	for bit, letter := range []byte(eventLetters) {
		if classes&(1<<bit) != 0 {
			letters = append(letters, letter)
		}
	}
	out.Bulk(letters)
	return nil
}
