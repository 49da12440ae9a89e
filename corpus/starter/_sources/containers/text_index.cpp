// An inverted index of documents, with boolean queries.
#include "hash_map.h"
#include "ordering.h"

namespace containers {

using Postings = Vector<uint32_t>; // Document numbers, ascending.

struct WordCount {
  String word;
  size_t documents;
};

class TextIndex {
public:
  uint32_t add(const char *text);
  void dropWordsCommonerThan(size_t documents);
  Vector<WordCount> commonest(size_t limit) const;
  Postings containing(const String &word) const;

private:
  HashMap<String, Postings> postings;
  uint32_t documentCount = 0;
};

uint32_t TextIndex::add(const char *text) {
  String word;
  do {
    char lower = *text | 0x20;
    if (lower >= 'a' && lower <= 'z') {
      word += lower;
    } else if (!word.empty()) {
      Postings &documents = postings[word];
      if (documents.empty() || documents.back() != documentCount)
        documents.push(documentCount);
      word.truncate(0);
    }
  } while (*text++);
  return documentCount++;
}

void TextIndex::dropWordsCommonerThan(size_t limit) {
  Vector<String> common;
  postings.forEach([&](const String &word, const Postings &documents) {
    if (documents.size() > limit)
      common.push(word);
  });
  for (const String &word : common)
    postings.erase(word);
}

Vector<WordCount> TextIndex::commonest(size_t limit) const {
  Vector<WordCount> counts;
  postings.forEach([&](const String &word, const Postings &documents) {
    counts.push({word, documents.size()});
  });
  sort(counts, [](const WordCount &a, const WordCount &b) {
    return a.documents != b.documents ? a.documents > b.documents : a.word < b.word;
  });
  counts.truncate(limit);
  return counts;
}

Postings TextIndex::containing(const String &word) const {
  const Postings *documents = postings.find(word);
  return documents ? *documents : Postings();
}

struct Query {
  virtual ~Query() = default;
  virtual Postings run(const TextIndex &index) const = 0;
};

class WordQuery final : public Query {
public:
  explicit WordQuery(String word) : word(move(word)) {}
  Postings run(const TextIndex &index) const override { return index.containing(word); }

private:
  String word;
};

template <bool KeepLeftOnly, bool KeepBoth, bool KeepRightOnly>
class MergeQuery final : public Query {
public:
  MergeQuery(Owner<Query> left, Owner<Query> right) : left(move(left)), right(move(right)) {}

  Postings run(const TextIndex &index) const override {
    Postings leftHits = left->run(index), rightHits = right->run(index), merged;
    const uint32_t *a = leftHits.begin(), *b = rightHits.begin();
    while (a != leftHits.end() && b != rightHits.end()) {
      uint32_t lowest = min(*a, *b);
      if (*a == *b ? KeepBoth : *a < *b ? KeepLeftOnly : KeepRightOnly)
        merged.push(lowest);
      a += *a == lowest;
      b += *b == lowest;
    }
    if (KeepLeftOnly)
      merged.append(a, leftHits.end());
    if (KeepRightOnly)
      merged.append(b, rightHits.end());
    return merged;
  }

private:
  Owner<Query> left, right;
};

using AndQuery = MergeQuery<false, true, false>;
using OrQuery = MergeQuery<true, true, true>;
using WithoutQuery = MergeQuery<true, false, false>;

static Owner<Query> parseWord(const char *&text) {
  String word;
  while (*text >= 'a' && *text <= 'z')
    word += *text++;
  if (word.empty())
    throw Error("expected a word");
  return make<WordQuery>(move(word));
}

// The operators & | and - apply from left to right.
Owner<Query> parseQuery(const char *text) {
  Owner<Query> query = parseWord(text);
  while (char symbol = *text++) {
    if (symbol == '&')
      query = make<AndQuery>(move(query), parseWord(text));
    else if (symbol == '|')
      query = make<OrQuery>(move(query), parseWord(text));
    else if (symbol == '-')
      query = make<WithoutQuery>(move(query), parseWord(text));
    else
      throw Error("expected an operator");
  }
  return query;
}

} // namespace containers
