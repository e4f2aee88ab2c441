import { type Tree, logger } from '@nx/devkit';
import { migrateV1 } from '../../../migrate/v1/migrate.ts';
import { describeReport } from '../../../migrate/v1/report.ts';
import { filesOf, resolveFolder } from '../tree-files.ts';

export default function generator(tree: Tree, { folder }: { folder: string }): void {
  logger.info(describeReport(migrateV1(filesOf(tree), resolveFolder(tree, folder))));
}
