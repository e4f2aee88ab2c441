import { type Tree, readNxJson } from '@nx/devkit';
import { type NxKptOptions, type Settings, settingsOf } from '../plugin/options.ts';

/** The plugin's settings, as the tree's nx.json has them. */
export function readSettings(tree: Tree): Settings {
  const entry = readNxJson(tree)
    ?.plugins?.filter((plugin) => typeof plugin === 'object')
    .find(({ plugin }) => plugin === 'nx-kpt');
  return settingsOf(entry?.options as NxKptOptions | undefined);
}
