import { ANNOTATIONS } from '../package/annotations.ts';
import type { Upstream, UpstreamLock } from '../package/kptfile.ts';
import { editYaml } from '../yaml/edit.ts';
import { copyField, textAt } from '../yaml/trivia.ts';
import { type Mapping, ensureMapping, mappingAt } from '../yaml/value.ts';

/** Records in a Kptfile's text what was asked for and what was pulled, always together. */
export function writeUpstreamLock(
  text: string,
  file: string,
  { upstream, lock, tree }: { upstream: Upstream; lock: UpstreamLock; tree?: string },
): string {
  return editYaml(text, file, ([document]) => {
    if (!document) return;
    const kptfile = withLockInPlace(document.value as Mapping);
    setTexts(ensureMapping(kptfile, 'upstream', 'git'), { ref: upstream.ref });
    setTexts(ensureMapping(kptfile, 'upstream'), { updateStrategy: upstream.updateStrategy });
    setTexts(ensureMapping(kptfile, 'upstreamLock'), { type: 'git' });
    delete ensureMapping(kptfile, 'upstreamLock').generic;
    setTexts(ensureMapping(kptfile, 'upstreamLock', 'git'), { ...lock });
    if (tree) ensureMapping(kptfile, 'metadata', 'annotations')[ANNOTATIONS.upstreamTree] = tree;
    else delete mappingAt(kptfile, 'metadata', 'annotations')?.[ANNOTATIONS.upstreamTree];
    document.value = kptfile;
  });
}

function withLockInPlace(kptfile: Mapping): Mapping {
  const ordered: Mapping = {};
  for (const key of Object.keys(kptfile)) {
    copyField(kptfile, key, ordered);
    if (key === 'upstream') ordered.upstreamLock ??= {};
  }
  return ordered;
}

/** Sets fields to texts. A field that already has its text keeps its spelling. */
function setTexts(mapping: Mapping, texts: Record<string, string | undefined>): void {
  for (const [key, text] of Object.entries(texts)) {
    if (text !== undefined && textAt(mapping, key) !== text) mapping[key] = text;
  }
}
