/** Item `left` of one sequence may be item `right` of another. */
export interface Match {
  left: number;
  right: number;
  score: number;
}

interface Chain {
  match: Match;
  total: number;
  earlier?: Chain;
}

/**
 * The matches with the highest total score among which no item is used twice and both sequences keep their order.
 * `candidates` holds the matches of each left item in turn.
 */
export function align(candidates: Match[][], rightLength: number): Match[] {
  const chains = new BestChains(rightLength);
  for (const matches of candidates) {
    const extended = matches.map((match): Chain => {
      const earlier = chains.endingBefore(match.right);
      return { match, earlier, total: (earlier?.total ?? 0) + match.score };
    });
    for (const chain of extended) chains.add(chain);
  }
  const chosen: Match[] = [];
  for (let chain = chains.endingBefore(rightLength); chain; chain = chain.earlier) chosen.push(chain.match);
  return chosen.reverse();
}

/** A Fenwick tree over the right items, since an object in a hot loop has very many writes. */
class BestChains {
  private readonly tree: (Chain | undefined)[];

  constructor(length: number) {
    this.tree = new Array<Chain | undefined>(length + 1);
  }

  add(chain: Chain): void {
    for (let node = chain.match.right + 1; node < this.tree.length; node += node & -node) {
      this.tree[node] = better(this.tree[node], chain);
    }
  }

  endingBefore(right: number): Chain | undefined {
    let best: Chain | undefined;
    for (let node = right; node > 0; node -= node & -node) best = better(best, this.tree[node]);
    return best;
  }
}

function better(known: Chain | undefined, other: Chain | undefined): Chain | undefined {
  return other && other.total > (known?.total ?? 0) ? other : known;
}
