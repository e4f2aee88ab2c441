import { FsTree, flushChanges } from 'nx/src/generators/tree';
import { parseObjects } from '../../../../../../testing/repository.ts';
import { filesOf } from '../../../nx/generators/tree-files.ts';
import { Packages } from '../../../render/testing/render.ts';
import { migrateV1 } from '../migrate.ts';
import { describeReport } from '../report.ts';

/** Packages on disk that are migrated through Nx's tree. */
export class OldPackages extends Packages {
  /** Gives the report. Every migration is run twice, and the second must change nothing. */
  migrate(folder = '.') {
    const [first, second] = [new FsTree(this.root, false), new FsTree(this.root, false)];
    const report = migrateV1(filesOf(first), folder);
    flushChanges(this.root, first.listChanges());
    migrateV1(filesOf(second), folder);
    expect(second.listChanges()).toEqual([]);
    return describeReport(report);
  }

  object(file) {
    return parseObjects(this.read(file))[0];
  }

  async specOf(directory) {
    return (await this.render(directory))[0].spec;
  }
}
