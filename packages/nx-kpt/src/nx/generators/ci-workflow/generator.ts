import { type Tree, detectPackageManager, logger, readNxJson } from '@nx/devkit';
import { unique } from '../../../support/collections.ts';
import { DiagnosticError } from '../../../support/diagnostic.ts';
import { checkScope, hasInstances } from '../../../workspace/scope.ts';
import { targetName } from '../../../workspace/settings.ts';
import { readSettings } from '../settings.ts';
import { githubWorkflow } from './github.ts';
import { gitlabWorkflow } from './gitlab.ts';
import { Commands, type Workflow } from './workflow.ts';

export interface CiWorkflowOptions {
  readonly ci?: keyof typeof PLATFORMS;
  readonly name: string;
  readonly branch?: string;
  readonly environments?: readonly string[];
}

const PLATFORMS = {
  github: {
    fileOf: (name: string): string => `.github/workflows/${name}.yml`,
    textOf: githubWorkflow,
    advice:
      'Give each GitHub environment the secret KUBECONFIG, and limit it to the deployed branch. Keep none as a repository secret, which pull requests can read.',
    previewAdvice: 'An environment for previews takes PREVIEW_KUBECONFIG instead, from any branch.',
  },
  gitlab: {
    fileOf: (name: string): string =>
      name === 'kpt' ? '.gitlab-ci.yml' : `.gitlab/ci/${name}.yml`,
    textOf: gitlabWorkflow,
    advice: 'Add a protected file variable KUBECONFIG for each environment, scoped to it.',
    previewAdvice: 'Previews take PREVIEW_KUBECONFIG, unprotected and scoped to <environment>/*.',
  },
};

export default function generator(tree: Tree, options: CiWorkflowOptions): void {
  const { fileOf, textOf, advice, previewAdvice } = PLATFORMS[options.ci ?? 'github'];
  const workflow = workflowOf(tree, options);
  const [file, text] = [fileOf(options.name), textOf(workflow)];
  if (tree.read(file, 'utf8') === text) return;
  if (tree.exists(file)) {
    throw new DiagnosticError('workflow-exists', 'there is a workflow here already.', {
      at: { file },
      remedy: 'Remove it, or choose another --name.',
    });
  }
  tree.write(file, text);
  logger.info(advice);
  if (workflow.previews.length > 0) logger.info(previewAdvice);
  if (file.startsWith('.gitlab/')) logger.info(`Add to .gitlab-ci.yml: include: ${file}`);
}

function workflowOf(tree: Tree, options: CiWorkflowOptions): Workflow {
  const settings = readSettings(tree);
  const declared = Object.keys(settings.environments);
  const chosen = options.environments?.length ? unique(options.environments) : declared;
  for (const environment of chosen) checkScope(settings, { environment });
  return {
    branch: options.branch || (readNxJson(tree)?.defaultBase?.replace(/^origin\//, '') ?? 'main'),
    environments:
      declared.length > 0 ? chosen.filter((name) => !hasInstances(settings, name)) : [undefined],
    previews: chosen.filter((name) => hasInstances(settings, name)),
    commands: new Commands(detectPackageManager(tree.root), (it) => targetName(settings, it)),
  };
}
