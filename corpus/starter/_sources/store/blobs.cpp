// Content-addressed storage that keeps each distinct chunk once.
#include "btree.h"
#include "checksum.h"

namespace store {

using Bytes = Vector<uint8_t>;

struct Digest {
  uint8_t bytes[32];
  bool operator<(const Digest &other) const { return memcmp(bytes, other.bytes, 32) < 0; }
};

class BlobStore {
public:
  Vector<Digest> write(const Bytes &blob);
  Bytes read(const Vector<Digest> &recipe) const;
  void release(const Vector<Digest> &recipe);

private:
  struct Chunk {
    Bytes content;
    mutable size_t references = 0;
  };

  const Chunk &chunkOf(const Digest &digest) const {
    if (const Chunk *chunk = chunks.find(digest))
      return *chunk;
    throw RangeError("missing chunk");
  }

  BTree<Digest, Chunk, 4> chunks;
};

// Cuts by content, so that an insertion changes only the chunks around it.
static size_t chunkLength(const uint8_t *bytes, size_t size) {
  constexpr size_t shortest = 256, longest = 8192;
  size = min(size, longest);
  uint64_t rolling = 0;
  for (size_t i = shortest; i < size; i++) {
    rolling = 2 * rolling + (bytes[i] + 1) * 0x9e3779b97f4a7c15;
    if (rolling >> 54 == 0)
      return i;
  }
  return size;
}

Vector<Digest> BlobStore::write(const Bytes &blob) {
  Vector<Digest> recipe;
  for (const uint8_t *next = blob.begin(); next != blob.end();) {
    size_t length = chunkLength(next, blob.end() - next);
    Digest digest;
    sha256(next, length, digest.bytes);
    recipe.push(digest);
    if (const Chunk *known = chunks.find(digest)) {
      known->references++;
    } else {
      Bytes content;
      content.append(next, next + length);
      chunks.put(digest, {move(content), 1});
    }
    next += length;
  }
  return recipe;
}

Bytes BlobStore::read(const Vector<Digest> &recipe) const {
  Bytes blob;
  for (const Digest &digest : recipe) {
    const Bytes &content = chunkOf(digest).content;
    blob.append(content.begin(), content.end());
  }
  return blob;
}

void BlobStore::release(const Vector<Digest> &recipe) {
  for (const Digest &digest : recipe)
    if (--chunkOf(digest).references == 0)
      chunks.erase(digest);
}

} // namespace store
