// Half-open intervals in an AVL tree that tracks the latest end of each subtree.
#include "ordering.h"

namespace containers {

template <class Point, class Label> class IntervalTree {
public:
  struct Interval {
    Point start, end;
    Label label;
  };

  void add(Interval interval) {
    if (!(interval.start < interval.end))
      throw RangeError("empty interval");
    Point end = interval.end;
    insert(root, Link(new Node{move(interval), end}));
  }

  // Ordered by start.
  Vector<Interval> overlapping(Point start, Point end) const {
    Vector<Interval> found;
    collect(root.get(), start, end, found);
    return found;
  }

  // A largest set of those intervals in which no two overlap.
  Vector<Interval> schedule(Point start, Point end) const {
    Vector<Interval> candidates = overlapping(start, end), chosen;
    sort(candidates, [](const Interval &a, const Interval &b) { return a.end < b.end; });
    for (Interval &candidate : candidates)
      if (chosen.empty() || chosen.back().end <= candidate.start)
        chosen.push(move(candidate));
    return chosen;
  }

  // The most intervals that cover any one point of the range.
  size_t peakLoad(Point start, Point end) const {
    PriorityQueue<Point> ends;
    size_t peak = 0;
    for (const Interval &interval : overlapping(start, end)) {
      ends.push(interval.end);
      while (ends.top() <= interval.start)
        ends.pop();
      peak = max(peak, ends.size());
    }
    return peak;
  }

private:
  struct Node;
  using Link = Owner<Node>;

  struct Node {
    Interval interval;
    Point latestEnd;
    int height = 1;
    Link children[2] = {Link(), Link()};

    int heightOf(bool side) const { return children[side] ? children[side]->height : 0; }

    void update() {
      height = 1 + max(heightOf(false), heightOf(true));
      latestEnd = interval.end;
      for (const Link &child : children)
        if (child)
          latestEnd = max(latestEnd, child->latestEnd);
    }
  };

  static void raiseChild(Link &top, bool side) {
    Link child = move(top->children[side]);
    top->children[side] = move(child->children[!side]);
    top->update();
    child->children[!side] = move(top);
    child->update();
    top = move(child);
  }

  static void insert(Link &top, Link node) {
    if (!top) {
      top = move(node);
      return;
    }
    bool side = top->interval.start < node->interval.start;
    Link &child = top->children[side];
    insert(child, move(node));
    top->update();
    if (child->height - top->heightOf(!side) < 2)
      return;
    if (child->heightOf(!side) > child->heightOf(side))
      raiseChild(child, !side);
    raiseChild(top, side);
  }

  static void collect(const Node *node, Point start, Point end, Vector<Interval> &found) {
    for (; node && start < node->latestEnd; node = node->children[true].get()) {
      collect(node->children[false].get(), start, end, found);
      if (end <= node->interval.start)
        return;
      if (start < node->interval.end)
        found.push(node->interval);
    }
  }

  Link root;
};

template class IntervalTree<int32_t, uint32_t>;
template class IntervalTree<double, uint64_t>;
template class IntervalTree<int64_t, String>;

} // namespace containers
