// Graph algorithms over nodes that are numbered or named.
#include "hash_map.h"
#include "ordering.h"

namespace containers {

struct CycleError : Error {
  CycleError() : Error("the graph has a cycle") {}
};

class DisjointSets {
public:
  explicit DisjointSets(size_t size) : parents(size) {
    for (size_t i = 0; i < size; i++)
      parents[i] = i;
  }

  bool join(size_t a, size_t b) {
    a = root(a);
    b = root(b);
    parents[a] = b;
    return a != b;
  }

private:
  size_t root(size_t item) {
    while (parents[item] != item)
      item = parents[item] = parents[parents[item]];
    return item;
  }

  Vector<size_t> parents;
};

template <class Name, class Weight> class Graph {
public:
  void connect(const Name &from, const Name &to, Weight weight) {
    Edge edge{intern(from), intern(to), weight};
    outgoing[edge.from].push(edge);
  }

  // Dijkstra's algorithm. The path is empty when there is none.
  Vector<Name> shortestPath(const Name &from, const Name &to) const {
    uint32_t start = lookUp(from), goal = lookUp(to);
    HashMap<uint32_t, uint32_t> reachedFrom;
    PriorityQueue<Edge> frontier;
    frontier.push({start, start, 0});
    while (!frontier.empty() && !reachedFrom.find(goal)) {
      Edge step = frontier.pop();
      if (reachedFrom.find(step.to))
        continue;
      reachedFrom[step.to] = step.from;
      for (const Edge &edge : outgoing[step.to])
        frontier.push({edge.from, edge.to, step.weight + edge.weight});
    }
    Vector<Name> path;
    if (reachedFrom.find(goal)) {
      for (uint32_t node = goal; node != start; node = *reachedFrom.find(node))
        path.push(names[node]);
      path.push(from);
    }
    for (size_t i = 0; i < path.size() / 2; i++)
      swap(path[i], path[path.size() - 1 - i]);
    return path;
  }

  Vector<Name> topologicalOrder() const {
    Vector<uint32_t> waitingFor(names.size()), ready;
    for (const Vector<Edge> &edges : outgoing)
      for (const Edge &edge : edges)
        waitingFor[edge.to]++;
    for (uint32_t node = 0; node < names.size(); node++)
      if (waitingFor[node] == 0)
        ready.push(node);
    Vector<Name> order;
    while (!ready.empty()) {
      uint32_t node = ready.pop();
      order.push(names[node]);
      for (const Edge &edge : outgoing[node])
        if (--waitingFor[edge.to] == 0)
          ready.push(edge.to);
    }
    if (order.size() != names.size())
      throw CycleError();
    return order;
  }

  // Kruskal's algorithm, which ignores the direction of edges.
  Weight spanningForestWeight() const {
    Vector<Edge> all;
    for (const Vector<Edge> &edges : outgoing)
      all.append(edges.begin(), edges.end());
    sort(all);
    DisjointSets trees(names.size());
    Weight total = 0;
    for (const Edge &edge : all)
      if (trees.join(edge.from, edge.to))
        total += edge.weight;
    return total;
  }

private:
  struct Edge {
    uint32_t from, to;
    Weight weight;
    bool operator<(const Edge &other) const { return weight < other.weight; }
  };

  uint32_t intern(const Name &name) {
    if (const uint32_t *known = numbers.find(name))
      return *known;
    names.push(name);
    outgoing.push({});
    return numbers[name] = names.size() - 1;
  }

  uint32_t lookUp(const Name &name) const {
    if (const uint32_t *known = numbers.find(name))
      return *known;
    throw RangeError("no such node");
  }

  HashMap<Name, uint32_t> numbers;
  Vector<Name> names;
  Vector<Vector<Edge>> outgoing;
};

template class Graph<uint64_t, int64_t>;
template class Graph<String, double>;

} // namespace containers
