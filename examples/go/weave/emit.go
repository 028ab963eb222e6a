// Package weave emits Weave Outbox events in a pgx transaction. Copy this file into your application.
package weave

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrNoTransaction means that the event would have committed by itself, so nothing was stored.
var ErrNoTransaction = errors.New("weave: no transaction is open; emit between Begin and Commit")

// Event holds the arguments of weave.emit. Scope, Type and Data are required.
type Event struct {
	Scope          string
	Type           string
	Data           any // Encoded by encoding/json.
	IdempotencyKey string
	OrderingKey    string
	CreateScope    bool
	Tags           []string
	Traceparent    string
}

const emitSQL = `
	select coalesce(weave.emit(
		scope => $1::text,
		type => $2::text,
		data => $3::text::json,
		idempotency_key => nullif($4::text, ''),
		ordering_key => nullif($5::text, ''),
		create_scope => $6::boolean,
		tags => $7::text[],
		traceparent => nullif($8::text, '')
	)::text, '')`

// Emit adds an event to an open transaction. Passing a pool or a connection does not compile.
// It returns the event's id, which is empty if CreateScope met a deleted customer.
func Emit(ctx context.Context, tx pgx.Tx, event Event) (string, error) {
	// The server's own status also shows a COMMIT or ROLLBACK that was sent as SQL.
	const idle = 'I'
	if tx == nil || tx.Conn().PgConn().TxStatus() == idle {
		return "", ErrNoTransaction
	}
	data, err := json.Marshal(event.Data)
	if err != nil {
		return "", fmt.Errorf("weave: encode the data of %s: %w", event.Type, err)
	}
	var id string
	err = tx.QueryRow(ctx, emitSQL,
		event.Scope, event.Type, string(data), event.IdempotencyKey, event.OrderingKey,
		event.CreateScope, event.Tags, event.Traceparent,
	).Scan(&id)
	// A finished Tx whose connection now serves another transaction.
	if errors.Is(err, pgx.ErrTxClosed) {
		return "", ErrNoTransaction
	}
	return id, err
}
