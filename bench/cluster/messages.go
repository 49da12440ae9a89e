package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"

	"tracker/bench"
	"tracker/bench/cluster/transfer"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store/cache"
)

// These messages pass only between copies of one executable, so they need no versions.

// A job is a part of an order.
type job struct {
	Order string
	Spec  string // the hash of a batchSpec or a transfer.Build
	Items []int  // the order's numbers for Tasks; one number for a build
	Tasks []bench.Task
	Alone bool
}

// A batchSpec is what the jobs of a batch share.
type batchSpec struct {
	Batch  bench.Batch // without its tasks, toolchains and corpus
	Tools  [][]toolchain.Manifest
	Corpus transfer.Corpus
	Named  map[string]string // the hashes of files that arguments name, by path
}

// A result is about one item of an order, or says why a job was not done.
type result struct {
	Worker string
	Item   int

	Error   string
	Missing bool // the error is errMissing, which sending the job again fixes

	Hash string // of the body: an encoded outcome or transfer.BuildResult
	Body []byte // compressed; nil if it is in the object store
}

func encode[Message any](m Message) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(m)
	return encoded.Bytes(), err
}

func decode[Message any](encoded []byte) (m Message, err error) {
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&m); err != nil {
		return m, fmt.Errorf("a message from the cluster cannot be read: %w", err)
	}
	return m, nil
}

func putMessage[Message any](ctx context.Context, b *blobStore, m Message) (hash string, err error) {
	encoded, err := encode(m)
	if err != nil {
		return "", err
	}
	if hash, err = cache.Hash(bytes.NewReader(encoded)); err != nil {
		return "", err
	}
	return hash, b.put(ctx, hash, bytes.NewReader(encoded))
}

func getMessage[Message any](ctx context.Context, b *blobStore, hash string) (m Message, err error) {
	encoded, err := b.getBytes(ctx, hash)
	if err != nil {
		return m, err
	}
	return decode[Message](encoded)
}

// A packedOutcome has JSON for all but the profile and the stacks, which are most of it: gob is
// quicker, but would turn a pointer to 0 into nil.
type packedOutcome struct {
	Rest      []byte
	Functions []measure.Function
	Stacks    *measure.CallTree
	Heap      *measure.HeapProfile
}

func encodeOutcome(outcome bench.Outcome) (encoded []byte, err error) {
	packed := packedOutcome{Functions: outcome.Functions, Stacks: outcome.Stacks, Heap: outcome.Heap}
	outcome.Functions, outcome.Stacks, outcome.Heap = nil, nil, nil
	if packed.Rest, err = json.Marshal(outcome); err != nil {
		return nil, err
	}
	return encode(packed)
}

func decodeOutcome(encoded []byte) (outcome bench.Outcome, err error) {
	packed, err := decode[packedOutcome](encoded)
	if err != nil {
		return outcome, err
	}
	err = json.Unmarshal(packed.Rest, &outcome)
	outcome.Functions, outcome.Stacks, outcome.Heap = packed.Functions, packed.Stacks, packed.Heap
	return outcome, err
}

// envelopeSize bounds a result's message without its Body.
const envelopeSize = 16 << 10

// attach gives a result its body. A body that fits goes inline, which saves the round trips of a blob.
func (b *blobStore) attach(ctx context.Context, r *result, body []byte) (err error) {
	if r.Hash, err = cache.Hash(bytes.NewReader(body)); err != nil {
		return err
	}
	r.Body = cache.Compress(body)
	if int64(len(r.Body)) <= b.conn.MaxPayload()-envelopeSize {
		return nil
	}
	r.Body = nil
	return b.put(ctx, r.Hash, bytes.NewReader(body))
}

// detach returns a result's body, if it has the right digest.
func (b *blobStore) detach(ctx context.Context, r result) ([]byte, error) {
	if r.Body == nil {
		return b.getBytes(ctx, r.Hash)
	}
	body, err := cache.Decompress(r.Body)
	if hash, _ := cache.Hash(bytes.NewReader(body)); err != nil || hash != r.Hash {
		return nil, fmt.Errorf("a result from %s has the wrong digest, and is refused; "+
			"check that machine's memory", r.Worker)
	}
	return body, nil
}
