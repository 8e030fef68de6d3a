import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import ts from 'typescript-eslint';

export default ts.config(
  { ignores: ['static', 'test-results', 'eslint.config.js'] },
  js.configs.recommended,
  ts.configs.recommendedTypeChecked,
  { files: ['src/**'], ...hooks.configs.flat.recommended },
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: 'Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]', message: 'Show names and data as text.' },
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: 'Show names and data as text.' },
      ],
    },
  },
);
