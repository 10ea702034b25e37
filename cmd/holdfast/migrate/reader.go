package migrate

import (
	"context"
	"slices"

	"holdfast/server/client"
)

// A reader takes one key from the source to its draft, piece by piece.
type reader struct {
	*worker
	key        *key
	length     int64
	pieceBytes int64 // what a piece is meant to have
}

// perPiece returns how many elements make a piece.
func (r reader) perPiece() int64 {
	return min(r.length*r.pieceBytes/max(r.key.bytes, 1)+1, pieceElements)
}

// read is link.do for a command that reads a piece.
func (r reader) read(ctx context.Context, c ...string) (client.Value, error) {
	replies, err := r.readAll(ctx, c)
	if err != nil {
		return client.Value{}, err
	}
	return replies[0], nil
}

// readAll is read for several commands.
func (r reader) readAll(ctx context.Context, commands ...command) ([]client.Value, error) {
	costBytes, err := r.costBytes(ctx, commands)
	if err != nil {
		return nil, err
	}
	replies, err := r.source.askCosting(ctx, costBytes, commands)
	if err != nil {
		return nil, err
	}
	return replies, r.source.firstRefusal(commands, replies)
}

// replySizeScript returns the size of a command's reply. Redis evicts only between
// commands, and by then the reply is garbage that has been collected.
const replySizeScript = `
local function size(reply)
	if type(reply) ~= 'table' then return 16 + #tostring(reply) end
	local bytes = 16
	for _, item in ipairs(reply) do bytes = bytes + size(item) end
	return bytes
end
local bytes = size(redis.pcall(unpack(ARGV)))
collectgarbage()
return bytes`

// costBytes returns what the replies to commands take of the source's memory. Where
// the worst case would not fit, it has the source measure them, if scripts are allowed.
func (r reader) costBytes(ctx context.Context, commands []command) (int64, error) {
	worst := r.key.pieceReplyBytes(r.pieceBytes)
	if worst <= r.budgetBytes() {
		return worst, nil
	}
	var bytes int64
	for _, c := range commands {
		size, err := r.source.do(ctx, slices.Concat(command{"EVAL_RO", replySizeScript, "1", r.key.name}, c)...)
		if isRefusal(err) {
			return worst, nil
		}
		if err != nil {
			return 0, err
		}
		bytes += size.Int
	}
	return bytes + bytes/4, nil // the allocator rounds up
}

// write adds to the draft. After an error there is no point in reading on.
func (r reader) write(ctx context.Context, commands []command) error {
	if err := r.extend(ctx, piece{r.key, commands}); err != nil {
		return err
	}
	return r.key.err
}
