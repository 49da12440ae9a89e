#pragma once

#include "support.h"

namespace store {

using namespace support;

// Nodes are split or refilled on the way down, so no operation backtracks.
template <class Key, class Value, int Degree> class BTree {
public:
  const Value *find(const Key &key) const {
    for (const Node *node = root.get(); node;) {
      int at = node->lowerBound(key);
      if (node->holds(at, key))
        return &node->entries[at].value;
      node = node->children[at].get();
    }
    return nullptr;
  }

  void put(Key key, Value value) {
    if (!root || root->full()) {
      Owner<Node> taller = make<Node>();
      taller->children[0] = move(root);
      root = move(taller);
      if (!root->leaf())
        root->splitChild(0);
    }
    for (Node *node = root.get();;) {
      int at = node->lowerBound(key);
      if (node->holds(at, key)) {
        node->entries[at].value = move(value);
        return;
      }
      if (node->leaf())
        return node->insert(at, {move(key), move(value)}, at, Owner<Node>());
      if (node->children[at]->full())
        node->splitChild(at);
      else
        node = node->children[at].get();
    }
  }

  bool erase(const Key &key) {
    if (!root)
      return false;
    bool erased = root->erase(key);
    if (root->count == 0)
      root = move(root->children[0]);
    return erased;
  }

  // Visits the keys from low to high, both included, in order.
  template <class Visit> void scan(const Key &low, const Key &high, Visit visit) const {
    if (root)
      root->scan(low, high, visit);
  }

private:
  struct Entry {
    Key key;
    Value value;
  };

  struct Node {
    int count = 0;
    Entry entries[2 * Degree - 1];
    Owner<Node> children[2 * Degree];

    bool leaf() const { return !children[0]; }
    bool full() const { return count == 2 * Degree - 1; }
    bool holds(int at, const Key &key) const { return at < count && !(key < entries[at].key); }

    int lowerBound(const Key &key) const {
      int low = 0;
      for (int high = count; low < high;) {
        int middle = (low + high) / 2;
        if (entries[middle].key < key)
          low = middle + 1;
        else
          high = middle;
      }
      return low;
    }

    void insert(int at, Entry entry, int childAt, Owner<Node> child) {
      for (int i = count; i > at; i--)
        entries[i] = move(entries[i - 1]);
      for (int i = ++count; i > childAt; i--)
        children[i] = move(children[i - 1]);
      entries[at] = move(entry);
      children[childAt] = move(child);
    }

    Entry remove(int at, int childAt) {
      Entry removed = move(entries[at]);
      for (int i = childAt; i < count; i++)
        children[i] = move(children[i + 1]);
      children[count--] = Owner<Node>();
      for (int i = at; i < count; i++)
        entries[i] = move(entries[i + 1]);
      return removed;
    }

    void splitChild(int at) {
      Node &left = *children[at];
      Owner<Node> right = make<Node>();
      for (int i = 0; i < Degree - 1; i++)
        right->entries[i] = move(left.entries[Degree + i]);
      for (int i = 0; i < Degree; i++)
        right->children[i] = move(left.children[Degree + i]);
      left.count = right->count = Degree - 1;
      insert(at, move(left.entries[Degree - 1]), at + 1, move(right));
    }

    void mergeChildren(int at) {
      Node &left = *children[at];
      Owner<Node> right = move(children[at + 1]);
      left.entries[left.count++] = remove(at, at + 1);
      for (int i = 0; i <= right->count; i++)
        left.children[left.count + i] = move(right->children[i]);
      for (int i = 0; i < right->count; i++)
        left.entries[left.count++] = move(right->entries[i]);
    }

    // Lets the child spare an entry. Returns the child's index afterwards.
    int refillChild(int at) {
      Node &child = *children[at];
      if (child.count >= Degree)
        return at;
      if (at > 0 && children[at - 1]->count >= Degree) {
        Node &left = *children[at - 1];
        child.insert(0, move(entries[at - 1]), 0, move(left.children[left.count]));
        entries[at - 1] = left.remove(left.count - 1, left.count);
      } else if (at < count && children[at + 1]->count >= Degree) {
        Node &right = *children[at + 1];
        child.insert(child.count, move(entries[at]), child.count + 1, move(right.children[0]));
        entries[at] = right.remove(0, 0);
      } else {
        at = min(at, count - 1);
        mergeChildren(at);
      }
      return at;
    }

    Entry removeLargest() {
      if (leaf())
        return remove(count - 1, count);
      return children[refillChild(count)]->removeLargest();
    }

    bool erase(const Key &key) {
      int at = lowerBound(key);
      if (leaf()) {
        if (!holds(at, key))
          return false;
        remove(at, at);
        return true;
      }
      at = refillChild(at); // This may move the key down into the child.
      if (!holds(at, key))
        return children[at]->erase(key);
      entries[at] = children[at]->removeLargest();
      return true;
    }

    template <class Visit> void scan(const Key &low, const Key &high, Visit &visit) const {
      for (int at = lowerBound(low);; at++) {
        if (!leaf())
          children[at]->scan(low, high, visit);
        if (at == count || high < entries[at].key)
          return;
        visit(entries[at].key, entries[at].value);
      }
    }
  };

  Owner<Node> root;
};

} // namespace store
