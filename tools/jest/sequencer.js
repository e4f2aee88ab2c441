import Sequencer from '@jest/test-sequencer';

const SUITES = ['corpus', 'slow', 'defaults', 'cluster', 'e2e', 'unit'];

const rank = ({ context }) => SUITES.indexOf(context.config.displayName.name);

/** Starts the suites with the longest files first, so that no worker is left alone at the end. */
export default class LongestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rank(a) - rank(b));
  }
}
