/** A commit and all before it. */
export const pastOf = (commit) => (commit ? [commit, ...pastOf(commit.parent)] : []);

/**
 * The commits of a repository with a branch, and of another repository with the same name. A commit
 * has `folders`, and `objects` by name. Each of those has been declared `since` some commit's id.
 */
export class Repositories {
  commits = new Map();
  heads = {};

  /** The first commit has these objects, in two packages. */
  constructor(names) {
    this.#commit('main', ({ objects, folders }, id) => {
      folders.add('a').add('b');
      for (const [index, name] of names.entries())
        objects.set(name, { folder: 'ab'[index % 2], value: id, since: id });
    });
    this.#commit('other', ({ objects, folders }, id) => {
      folders.add('a').add('c');
      objects.set('yew', { folder: 'a', value: id, since: id });
      objects.set('oak', { folder: 'c', value: id, since: id });
    });
    this.heads.branch = this.heads.main;
  }

  /** Starts the branch anew. It goes stale as main goes on. */
  branch() {
    this.heads.branch = this.heads.main;
  }

  put({ from, name, folder, mark }) {
    this.#commit(from, ({ objects, folders }, id) => {
      objects.set(name, { folder, mark, value: id, since: objects.get(name)?.since ?? id });
      folders.add(folder);
    });
  }

  remove({ from, name }) {
    this.#commit(from, ({ objects }) => objects.delete(name));
  }

  move({ from, name, folder }) {
    this.#commit(from, ({ objects, folders }) => {
      if (objects.has(name)) objects.get(name).folder = folder;
      folders.add(folder);
    });
  }

  rename({ from, folder, to }) {
    this.#commit(from, ({ objects, folders }) => {
      if (folders.delete(folder)) folders.add(to);
      for (const it of objects.values()) if (it.folder === folder) it.folder = to;
    });
  }

  #commit(head = 'main', edit) {
    const parent = this.heads[head];
    const id = `c${this.commits.size}`;
    const tree = {
      objects: new Map([...(parent?.objects ?? [])].map(([name, it]) => [name, { ...it }])),
      folders: new Set(parent?.folders),
    };
    edit(tree, id);
    this.heads[head] = { ...tree, id, parent, repository: parent?.repository ?? head };
    this.commits.set(id, this.heads[head]);
  }
}
