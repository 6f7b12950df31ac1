import type { ReactNode } from 'react';

export interface ListColumn<Item> {
  title: string;
  cell: (item: Item) => ReactNode;
  /** A numeric column is set to the right, and one that wraps may take several lines. */
  kind?: 'numeric' | 'wraps';
}

interface ListProps<Item> {
  label: string;
  items: Item[];
  keyOf?: (item: Item) => string | number;
  columns: ListColumn<Item>[];
}

/** A table of up to some hundreds of things. For rows of data, see Grid. */
export function List<Item>({ label, items, keyOf, columns }: ListProps<Item>): ReactNode {
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind }, index) => (
              <th key={index} className={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, place) => (
            <tr key={keyOf?.(item) ?? place}>
              {columns.map(({ cell, kind }, index) => (
                <td key={index} className={kind}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
