package sorter

// group combines the records of a merge. It holds those that tie, which are mostly of one key,
// but may be of several whose hashes collide or which the order does not tell apart.
type group[K, V any] struct {
	sorter  *Sorter[K, V]
	sink    Sink[K, V]
	members []member[K, V]
	// byHash finds the members after the first.
	byHash map[uint64][]int
}

type member[K, V any] struct {
	record[K, V]
	isDetached bool
}

func (g *group[K, V]) add(r *record[K, V]) error {
	s := g.sorter
	if len(g.members) > 0 && s.compare(&g.members[0].record, r) != 0 {
		if err := g.flush(); err != nil {
			return err
		}
	}
	m := g.find(r)
	if m == nil {
		g.insert(r)
		return nil
	}
	// The combiner may change its arguments, and records of a Java stream may share parts.
	if !m.isDetached {
		s.values.Detach(&m.Value, nil)
		m.isDetached = true
	}
	s.values.Detach(&r.Value, nil)
	m.Value = s.Combine(m.Value, r.Value)
	return nil
}

func (g *group[K, V]) find(r *record[K, V]) *member[K, V] {
	matches := func(i int) bool {
		return g.members[i].hash == r.hash && g.sorter.identity.Same(g.members[i].Key, r.Key)
	}
	if len(g.members) > 0 && matches(0) {
		return &g.members[0]
	}
	for _, i := range g.byHash[r.hash] {
		if matches(i) {
			return &g.members[i]
		}
	}
	return nil
}

func (g *group[K, V]) insert(r *record[K, V]) {
	if len(g.members) == 1 {
		g.byHash = map[uint64][]int{}
	}
	if len(g.members) > 0 {
		g.byHash[r.hash] = append(g.byHash[r.hash], len(g.members))
	}
	g.members = append(g.members, member[K, V]{record: *r})
}

func (g *group[K, V]) flush() error {
	for i := range g.members {
		if err := g.sink(g.members[i].partition, &g.members[i].Pair); err != nil {
			return err
		}
	}
	clear(g.members)
	g.members, g.byHash = g.members[:0], nil
	return nil
}
