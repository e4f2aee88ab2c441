import { join } from 'node:path';
import { kptfile, manifest } from '../../../../../testing/fixtures.ts';
import {
  Repository,
  isolatedEnv,
  parseObjects,
  temporaryFolder,
} from '../../../../../testing/repository.ts';
import { readFolder } from '../files.ts';
import { Puller } from '../pull.ts';

// These tests run git in this process's environment, which must not be the machine's.
for (const name of Object.keys(process.env)) {
  if (/^(GIT|XDG|NX_KPT_CACHE)_/.test(name)) delete process.env[name];
}
Object.assign(process.env, isolatedEnv, { NX_KPT_CACHE_DIR: temporaryFolder() });

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [`${folder}/${file}`, text]));

/** The Kptfile of a package that is not fetched yet. */
export const unfetched = (repo, { directory = '/pkg', ref = 'v1', strategy, ...fields } = {}) =>
  kptfile('app', {
    upstream: { type: 'git', git: { repo, directory, ref }, updateStrategy: strategy },
    ...fields,
  });

/** A repository with a package at `pkg/`, and a workspace whose `app/` names it as its upstream. */
export class Scene {
  projects = ['app'];

  constructor(files, { local = {}, ...source } = {}) {
    this.upstream = new Repository(under('pkg', files)).commit('v1');
    this.workspace = new Repository(
      under('app', { Kptfile: unfetched(this.upstream.root, source), ...local }),
    );
  }

  /** Pulled at v1, and committed. */
  static async fetched(files, options) {
    const scene = new Scene(files, options);
    await scene.pull();
    scene.workspace.commit();
    return scene;
  }

  pull(options, directory = 'app') {
    return pull(this.workspace, directory, options, this.projects);
  }

  release(tag, files) {
    this.upstream.write(under('pkg', files)).commit(tag);
    return this;
  }

  /** Changes local files, and commits them. */
  change(files) {
    this.workspace.write(under('app', files)).commit();
    return this;
  }

  read(file) {
    return this.workspace.read(`app/${file}`);
  }

  object(file) {
    return parseObjects(this.read(file))[0];
  }

  files() {
    return contentsOf(this.workspace, 'app');
  }

  /** The message of a pull that must fail and change nothing. */
  async refusal(options) {
    const before = this.files();
    const error = await this.pull(options).then(
      () => undefined,
      (reason) => reason,
    );
    expect(error?.name).toBe('DiagnosticError');
    expect(this.files()).toEqual(before);
    return error.message;
  }
}

export async function pull(workspace, directory, options = {}, projects = [directory]) {
  const puller = new Puller(workspace.root, (folder) => projects.includes(folder), process.env);
  return (await puller.pull(directory, options)).lines.join('\n');
}

/** Runs `action` where no program can be found, so that any call of git would fail. */
export async function withoutPrograms(action) {
  const { PATH } = process.env;
  process.env.PATH = temporaryFolder();
  try {
    return await action();
  } finally {
    process.env.PATH = PATH;
  }
}

export const deployment = ({ replicas = 1, image = 'web:1', args = ['--a'], ...rest } = {}) =>
  manifest({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { replicas, template: { spec: { containers: [{ name: 'web', image, args, ...rest }] } } },
  });

export const contentsOf = (repository, folder) =>
  Object.fromEntries(
    [...readFolder(join(repository.root, folder))].map(([path, { content }]) => [
      path,
      String(content),
    ]),
  );
