// Puts the pgx recipe through what ../../python/scenarios.py does for the others.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"os"
	"time"

	"example.com/shop/weave"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func outcome(_ string, err error) string {
	var unsupported *json.UnsupportedValueError
	switch {
	case err == nil:
		return "accepted"
	case errors.Is(err, weave.ErrNoTransaction):
		return "NoTransactionError"
	case errors.As(err, &unsupported):
		return "ValueError"
	}
	return err.Error()
}

func main() {
	ctx, scope := context.Background(), os.Getenv("SCOPE")
	config := must(pgxpool.ParseConfig(os.Getenv("DATABASE_URL")))
	config.MaxConns = 1
	pool := must(pgxpool.NewWithConfig(ctx, config))
	stray := weave.Event{Scope: scope, Type: "must.not.be.stored"}
	full := weave.Event{
		Scope: scope,
		Type:  "every.option",
		Data: map[string]any{
			"decimal": "12345678901234567890.10",
			"uuid":    uuid.MustParse("0b0e7a52-6f0c-4c56-9d0b-3f1c6f3f7a11"),
			"time":    time.Date(2026, 10, 20, 9, 30, 0, 123456000, time.FixedZone("", 2*3600)),
			"big":     new(big.Int).SetBit(big.NewInt(1), 70, 1),
			"text":    "é😀 ' \" \\ %s :name $1 \x00",
		},
		IdempotencyKey: "once é",
		OrderingKey:    "in turn",
		Tags:           []string{"order:1", `a,"b"}`},
		Traceparent:    os.Getenv("TRACEPARENT"),
	}
	badData, outside := map[string]string{}, map[string]string{}
	report := map[string]any{"bad_data": badData, "outside": outside}

	committed := must(pool.Begin(ctx))
	for name, value := range map[string]float64{"NaN": math.NaN(), "infinity": math.Inf(1)} {
		badData[name] = outcome(weave.Emit(ctx, committed, weave.Event{Scope: scope, Type: stray.Type, Data: value}))
	}
	report["id"] = must(weave.Emit(ctx, committed, full))
	check(committed.Commit(ctx))
	outside["after a commit"] = outcome(weave.Emit(ctx, committed, stray))

	tx := must(pool.Begin(ctx))
	outside["finished, on a connection in use again"] = outcome(weave.Emit(ctx, committed, stray))
	report["repeated_id"] = must(weave.Emit(ctx, tx, full))
	others := json.RawMessage(`["text", null, "2026-10-20", "100"]`)
	must(weave.Emit(ctx, tx, weave.Event{Scope: os.Getenv("NEW_SCOPE"), Type: "new.customer", Data: others, CreateScope: true}))
	deleted := weave.Event{Scope: os.Getenv("DELETED_SCOPE"), Type: stray.Type, CreateScope: true}
	report["deleted_has_id"] = must(weave.Emit(ctx, tx, deleted)) != ""
	nested := must(tx.Begin(ctx))
	must(weave.Emit(ctx, nested, weave.Event{Scope: scope, Type: "also.inside", Data: "savepoint"}))
	check(nested.Commit(ctx))
	outside["finished savepoint"] = outcome(weave.Emit(ctx, nested, stray))
	check(tx.Commit(ctx))

	tx = must(pool.Begin(ctx))
	report["rolled_back_id"] = must(weave.Emit(ctx, tx, stray))
	check(tx.Rollback(ctx))
	outside["after a rollback"] = outcome(weave.Emit(ctx, tx, stray))

	tx = must(pool.Begin(ctx))
	must(tx.Exec(ctx, "commit"))
	outside["after a commit in SQL"] = outcome(weave.Emit(ctx, tx, stray))
	check(tx.Rollback(ctx))

	// Neither is a pgx.Tx, so a call with one does not compile, and a forced one passes nil.
	for name, other := range map[string]any{"pool": pool, "connection": tx.Conn()} {
		forced, _ := other.(pgx.Tx)
		outside[name] = outcome(weave.Emit(ctx, forced, stray))
	}
	check(json.NewEncoder(os.Stdout).Encode(report))
}
